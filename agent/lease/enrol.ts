import type { Logger } from 'pino';
import type { PollReply } from '../../core/api/lease.ts';
import { InputError } from '../../core/errors.ts';
import { AGENT_REVOKED } from '../../core/protocol/token.ts';
import { type AgentConnection, callPatiently, RefusedCall } from './connection.ts';
import { enrolmentKey, type Invitation, savedToken, saveToken } from './credentials.ts';
import { type Offer, poll } from './poll.ts';

export interface JoinOptions extends Invitation {
  name: string;
  version: string;
  folder: string;
  logger: Logger;
  signal: AbortSignal;
}

/**
 * Comes back with the saved credential, or enrols when there is none that the lab knows. A poll
 * that doesn't wait tries the credential, and may bring the first lease.
 */
export async function joinLab(
  joining: JoinOptions,
  offer: Offer,
): Promise<{ connection: AgentConnection; reply: PollReply | null }> {
  const { url, version, folder, joinToken, logger, signal } = joining;
  const token = await savedToken(folder, joining);
  if (token) {
    const connection = { url, token, version, logger };
    try {
      return { connection, reply: await poll(connection, offer, 0, signal) };
    } catch (error) {
      const isUnknown = error instanceof RefusedCall && error.status === 401;
      if (!isUnknown || !joinToken) throw explainRefusal(error);
      logger.warn({ url }, 'the lab does not accept the saved credential');
    }
  }
  return { connection: { url, token: await enrol(joining, offer), version, logger }, reply: null };
}

/** Turns the lab's refusal of a poll into what its owner can do about it. */
export function explainRefusal(error: unknown): unknown {
  if (!(error instanceof RefusedCall)) return error;
  if (error.status !== 401) return new InputError(error.message);
  return new InputError(
    `${AGENT_REVOKED}, or never knew it. ` +
      'To enrol again, start the agent with the token of a new invite in VKLAB_JOIN_TOKEN.',
  );
}

async function enrol(joining: JoinOptions, { profile }: Offer): Promise<string> {
  const { url, name, version, folder, joinToken, logger, signal } = joining;
  if (!joinToken)
    throw new InputError(`Set VKLAB_JOIN_TOKEN to a join token of the lab at ${url}.`);
  const { agentId, token } = await callPatiently(
    { url, token: joinToken, version, logger },
    'POST /api/agents',
    {
      body: { ...profile, name, version, key: await enrolmentKey(folder, joining) },
      signal,
    },
  ).catch((error: unknown) => {
    if (!(error instanceof RefusedCall)) throw error;
    const wrongToken = error.status === 401 || error.status === 403;
    throw new InputError(wrongToken ? `${error.message} Check VKLAB_JOIN_TOKEN.` : error.message);
  });
  await saveToken(folder, joining, token);
  logger.info({ agentId, agent: name }, 'enrolled');
  return token;
}
