import type { Bisection } from '../../core/protocol/bisection.ts';
import type {
  NightFindings,
  RegressionDetail,
  RegressionList,
} from '../../core/protocol/regression.ts';
import { type Follows, type Reading, reading } from './client.ts';
import { type Parameters, path } from './request.ts';

const findings: Follows = ({ topic }) => topic === 'run' || topic === 'repository';

/** A bisection also shows the progress of its step. */
const steps: Follows = ({ topic }) => topic !== 'fleet';

export const regressions = (filters: Parameters): Reading<RegressionList> =>
  reading(findings, '/api/regressions', filters);

export const nightFindings = (runId: string): Reading<NightFindings> =>
  reading(findings, path`/api/runs/${runId}/regressions`);

export const regression = (id: string): Reading<RegressionDetail> =>
  reading(steps, path`/api/regressions/${id}`);

export const bisection = (id: string): Reading<Bisection> =>
  reading(steps, path`/api/bisections/${id}`);
