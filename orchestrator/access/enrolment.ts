import * as z from 'zod';
import { agentProfileSchema, type EnrolRequest, PROTOCOL_VERSION } from '../../core/api/lease.ts';
import { InputError } from '../../core/errors.ts';
import { HOW_TO_UPDATE } from '../../core/protocol/http.ts';
import { AGENT_REVOKED } from '../../core/protocol/token.ts';
import { forgetBuilder } from '../builds/builders.ts';
import { profileColumnsOf } from '../fleet/profiles.ts';
import { derivedSecret, hashOf, newSecret } from '../identity/secrets.ts';
import { createToken, describeToken, refuseIfEnded, revokeToken } from '../identity/tokens.ts';
import type { Lab } from '../lab.ts';
import { notFound, RequestRefusal } from '../refusal.ts';
import { openAttemptsOf, withdrawAttempt } from '../runs/attempts.ts';
import { requestPlanning } from '../runs/plan.ts';
import { databaseTime, type Transaction } from '../store/database.ts';
import { Prisma } from '../store/generated/client.ts';
import { hint } from '../store/live-updates.ts';
import { lockAgent } from '../store/transaction-locks.ts';
import { wake } from '../store/wakeups.ts';

/** Comes before a body is validated, since another version's may have any shape. */
export function checkProtocol(body: unknown): void {
  const protocol = z.object({ protocol: z.int() }).safeParse(body).data?.protocol;
  if (protocol === undefined || protocol === PROTOCOL_VERSION) return;
  const remedy =
    protocol < PROTOCOL_VERSION
      ? "Update the agent's vklab."
      : "Update the lab's vklab, or go back to an older agent.";
  throw new InputError(
    `The agent speaks protocol ${protocol} and the lab speaks ${PROTOCOL_VERSION}. ${remedy} ${HOW_TO_UPDATE}`,
  );
}

/** Trades a join token for an agent's own. A repeat with the same key gets the same agent. */
export async function enrol(
  lab: Lab,
  issuerId: string,
  request: EnrolRequest,
): Promise<{ agentId: string; token: string }> {
  const { name, key, ...profile } = request;
  const secret = key ? derivedSecret('agent', key, issuerId) : newSecret('agent');
  const agentId = await lab.db.$transaction(async (tx) => {
    await tx.$executeRaw`SELECT FROM "Token" WHERE id = ${issuerId} FOR NO KEY UPDATE`;
    const where = { token: { hash: hashOf(secret) } };
    const repeated = await tx.agent.findFirst({ where, include: { token: true } });
    if (repeated?.token.revokedAt) throw revoked();
    if (repeated) return repeated.id;

    const predecessor = await predecessorOf(tx, request);
    await useJoinToken(tx, issuerId, predecessor?.token.revokedAt);
    const { id: tokenId } = await createToken(tx, 'agent', name, { secret, issuerId });
    const lastSeenAt = await databaseTime(tx);
    const data = { name, tokenId, lastSeenAt, ...profileColumnsOf(profile) };
    const { id } = await tx.agent.create({ data, select: { id: true } });
    if (predecessor) await inheritRestrictions(tx, predecessor, id);
    await hint(tx, { topic: 'fleet' });
    return id;
  });
  lab.log.info({ agentId, agent: name }, 'An agent enrolled');
  await requestPlanning(lab);
  return { agentId, token: secret };
}

/**
 * A revoked machine needs a new single-use token: it may still hold older ones, or be sent a shared
 * one.
 */
async function useJoinToken(tx: Transaction, id: string, revokedAt?: Date | null): Promise<void> {
  const token = await tx.token.findUniqueOrThrow({ where: { id } });
  if (revokedAt && (token.usesLeft !== 1 || token.createdAt < revokedAt)) throw revoked();
  refuseIfEnded(describeToken(token).state);
  if (token.usesLeft)
    await tx.token.update({ where: { id }, data: { usesLeft: { decrement: 1 } } });
}

function revoked(): RequestRefusal {
  return new RequestRefusal(
    401,
    `${AGENT_REVOKED}. Only a new invite lets it in again: see "vklab invite".`,
  );
}

/** Revokes a token. If it is an agent's, the agent's tasks go back to the queue. */
export async function revoke(lab: Lab, tokenId: string): Promise<void> {
  await lab.db.$transaction(async (tx) => {
    const agentId = await revokeToken(tx, tokenId);
    if (!agentId) return;
    await lockAgent(tx, agentId);
    await tx.agent.update({ where: { id: agentId }, data: { pollId: null, waitingUntil: null } });
    for (const { id } of await openAttemptsOf(tx, agentId)) {
      await withdrawAttempt(tx, id, 'The agent was revoked.');
    }
    await forgetBuilder(tx, agentId);
    await wake(tx, agentId);
    await hint(tx, { topic: 'fleet' });
  });
  lab.log.info({ tokenId }, 'A token was revoked');
  lab.send('dispatch');
}

export async function revokeAgent(lab: Lab, id: string): Promise<void> {
  const agent = await lab.db.agent.findUnique({ where: { id }, select: { tokenId: true } });
  if (!agent) throw notFound('agent', id);
  await revoke(lab, agent.tokenId);
}

type Predecessor = Prisma.AgentGetPayload<{ include: { token: true } }>;

/**
 * The agent that a machine last was. It is known by its last token, or, when its data folder is
 * gone, by its name together with its host's name or one of its GPUs.
 */
async function predecessorOf(
  tx: Transaction,
  { name, key, host, devices }: EnrolRequest,
): Promise<Predecessor | undefined> {
  const hash = key && hashOf(key);
  const candidates = await tx.agent.findMany({
    where: { OR: [{ name }, ...(hash ? [{ token: { hash } }] : [])] },
    include: { token: true },
    orderBy: { id: 'desc' },
  });
  const isSameMachine = ({ profile }: Predecessor): boolean => {
    const earlier = agentProfileSchema.parse(profile);
    // Compile-only devices have the same ids on every machine.
    const hasGpu = earlier.devices.some(
      ({ id, compileOnly }) => !compileOnly && devices.some((device) => device.id === id),
    );
    return hasGpu || earlier.host.name === host.name;
  };
  return candidates.find(({ token }) => token.hash === hash) ?? candidates.find(isSameMachine);
}

/** Enrolling again must not end a drain or a quarantine, or wipe out strikes. */
async function inheritRestrictions(
  tx: Transaction,
  from: Predecessor,
  agentId: string,
): Promise<void> {
  const where = { agentId: from.id };
  const drains = await tx.drain.findMany({ where });
  await tx.drain.createMany({ data: drains.map((drain) => ({ ...drain, agentId })) });
  const charts = await tx.chart.findMany({ where: { ...where, quarantinedAt: { not: null } } });
  await tx.chart.createMany({ data: charts.map((chart) => ({ ...chart, agentId })) });
  const strikes = await tx.strike.findMany({ where, omit: { id: true }, orderBy: { id: 'asc' } });
  await tx.strike.createMany({
    data: strikes.map((it) => ({ ...it, agentId, retrial: it.retrial ?? Prisma.DbNull })),
  });
}
