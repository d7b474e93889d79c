import { type CheckOrder, MAX_DETAIL_LENGTH } from '../../core/protocol/health.ts';
import { type RecoveryContext, recoverAndCheck } from '../devices/recovery.ts';
import { type AgentConnection, callPatiently, RefusedCall } from './connection.ts';

/** Does the check that the lab has ordered, if any, and reports it. */
export async function answerCheck(
  connection: AgentConnection,
  context: RecoveryContext,
  order: CheckOrder | undefined,
  signal: AbortSignal,
): Promise<void> {
  if (!order) return;
  const logger = connection.logger.child({ device: order.deviceId });
  if (order.recovery) logger.warn({ step: order.recovery }, 'recovering a device');
  const { outcome, detail } = await recoverAndCheck(context, order, signal);
  logger[outcome === 'passed' ? 'info' : 'warn']({ outcome, detail }, 'checked a device');
  await callPatiently(connection, 'PUT /api/checks/:id', {
    id: order.id,
    body: { outcome, detail: detail.slice(0, MAX_DETAIL_LENGTH) },
    signal,
  }).catch((error: unknown) => {
    if (!(error instanceof RefusedCall)) throw error;
    logger.warn({ reason: error.message }, 'check refused');
  });
}
