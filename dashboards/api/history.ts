import type {
  CaseHistory,
  FlakyCases,
  Health,
  Measures,
  Support,
} from '../../core/protocol/history.ts';
import type { Nights } from '../../core/protocol/night.ts';
import type { TargetList } from '../../core/protocol/repository.ts';
import { type Reading, reading } from './client.ts';
import { type Parameters, path } from './request.ts';

function ofRepository<Reply>(name: string, rest: string, parameters?: Parameters): Reading<Reply> {
  return reading(
    (hint) => (hint.topic === 'run' || hint.topic === 'repository') && hint.repository === name,
    `${path`/api/repositories/${name}`}/${rest}`,
    parameters,
  );
}

export const targets = (repository: string): Reading<TargetList> =>
  ofRepository(repository, 'targets');

export const nights = (repository: string, parameters: Parameters): Reading<Nights> =>
  ofRepository(repository, 'nights', parameters);

export const health = (repository: string, parameters: Parameters): Reading<Health> =>
  ofRepository(repository, 'history/health', parameters);

export const measures = (repository: string, parameters: Parameters): Reading<Measures> =>
  ofRepository(repository, 'history/measures', parameters);

export const caseHistory = (repository: string, parameters: Parameters): Reading<CaseHistory> =>
  ofRepository(repository, 'history/case', parameters);

export const flakyCases = (repository: string, parameters: Parameters): Reading<FlakyCases> =>
  ofRepository(repository, 'history/flaky', parameters);

export const support = (repository: string, parameters: Parameters): Reading<Support> =>
  ofRepository(repository, 'history/support', parameters);
