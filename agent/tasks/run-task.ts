import type { Lease, LeaseEnd } from '../../core/api/lease.ts';
import { LabError, messageOf } from '../../core/errors.ts';
import { MAX_REASON_LENGTH } from '../../core/protocol/http.ts';
import type { JobAssignment } from '../job.ts';
import type { AgentConnection } from '../lease/connection.ts';
import { EvidenceUpload } from '../lease/evidence-upload.ts';
import { Heartbeat } from '../lease/heartbeat.ts';
import { isLeaseLost, LeaseClient } from '../lease/lease-client.ts';
import { LogFolding } from '../lease/log-folding.ts';
import { LogUpload } from '../lease/log-upload.ts';
import { HandBack } from '../pause-checks.ts';

/** How long an agent that was told to stop tries to say so. After that its lease just expires. */
const SHUTDOWN_MS = 5000;

export interface LeasedTask {
  connection: AgentConnection;
  lease: Lease;
  perform: (assignment: JobAssignment) => Promise<void>;
  /** Aborts when the agent is told to stop. */
  stop: AbortSignal;
}

/** Does one leased task, and tells the lab how it ended unless the lease was lost. Never rejects. */
export async function runTask({ connection, lease, perform, stop }: LeasedTask): Promise<void> {
  const logger = connection.logger.child({ run: lease.runId, job: lease.jobId });
  const working = new AbortController();
  const calling = new AbortController();
  const giveUp = (reason: unknown): void => {
    working.abort(reason);
    calling.abort(reason);
  };
  const onStop = (): void => {
    working.abort(stop.reason);
    setTimeout(giveUp, SHUTDOWN_MS, stop.reason).unref();
  };
  stop.addEventListener('abort', onStop);
  if (stop.aborted) onStop();

  const client = new LeaseClient(connection, lease, calling.signal);
  const heartbeat = new Heartbeat({
    leaseSeconds: lease.seconds,
    send: (progress, signal) => client.heartbeat(progress, signal),
    onLost: giveUp,
  });
  const evidence = new EvidenceUpload({
    put: (chunk, item) => client.putEvidence(chunk, item),
    onFailure: (reason) => (isLeaseLost(reason) ? giveUp(reason) : working.abort(reason)),
  });
  const log = new LogUpload({
    put: (chunk, text) => client.call('PUT /api/leases/:id/log/:chunk', { chunk, body: { text } }),
    onFailure: (reason) => {
      if (isLeaseLost(reason)) giveUp(reason);
      else if (!calling.signal.aborted) logger.warn({ reason: messageOf(reason) }, 'log refused');
    },
  });

  const folding = new LogFolding((line) => log.write(line));

  async function work(): Promise<LeaseEnd> {
    try {
      await perform({
        repository: lease.repository,
        trust: lease.trust,
        baseTrust: lease.baseTrust,
        spec: lease.spec,
        deviceId: lease.deviceId,
        fetchSource: async (have, saveTo) => {
          const { signal } = working;
          await client.call('POST /api/leases/:id/source', { body: { have }, saveTo, signal });
        },
        exchange: lease.supply && {
          supply: lease.supply,
          connect: (signal) => new LeaseClient(connection, lease, signal),
        },
        record: (item) => evidence.record(item),
        log: (line) => folding.write(line),
        progress: (progress) => {
          heartbeat.progress = progress;
        },
        signal: working.signal,
      });
      return { ending: 'completed', evidenceChunks: await evidence.finish() };
    } catch (error) {
      if (isLeaseLost(error)) giveUp(error);
      if (stop.aborted) return { ending: 'handed-back' };
      if (error instanceof HandBack) return { ending: 'handed-back', reason: error.message };
      if (!(error instanceof LabError)) logger.error({ err: error }, 'unexpected failure');
      folding.write(`vklab: ${messageOf(error)}`);
      return { ending: 'fault', reason: messageOf(error).slice(0, MAX_REASON_LENGTH) };
    }
  }

  logger.info({ repository: lease.repository, head: lease.spec.head.label }, 'task started');
  const end = await work();
  folding.flush();
  await log.finish();
  heartbeat.stop();
  await client.call('POST /api/leases/:id/end', { body: end }).then(
    () => logger.info(end, 'task ended'),
    (reason: unknown) => logger.warn({ reason: messageOf(reason) }, 'task dropped'),
  );
  stop.removeEventListener('abort', onStop);
  // Evidence of a task that ended early may still be on its way.
  calling.abort();
}
