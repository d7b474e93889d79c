import type { AgentFile, FleetView } from '../../core/protocol/fleet.ts';
import type { Queue } from '../../core/protocol/queue.ts';
import type { RepositoryList } from '../../core/protocol/repository.ts';
import { type Reading, reading } from './client.ts';

export const repositories = reading<RepositoryList>(
  ({ topic }) => topic === 'run' || topic === 'repository',
  '/api/repositories',
);

/** An agent falls silent with no hint. */
const NOW_AND_THEN = { refetchInterval: 15_000, staleTime: 15_000 };

export const queue: Reading<Queue> = { ...reading(() => true, '/api/queue'), ...NOW_AND_THEN };

export const fleet: Reading<FleetView> = {
  ...reading(({ topic }) => topic === 'run' || topic === 'fleet', '/api/fleet'),
  ...NOW_AND_THEN,
};

export const agentFile = reading<AgentFile>(() => false, '/api/agent-file');
