import { InputError } from '../../core/errors.ts';
import { unfitAsBuilder } from '../../core/planning/bundle-sourcing.ts';
import { enrolledAgents } from '../fleet/agents.ts';
import type { Lab } from '../lab.ts';
import { notFound } from '../refusal.ts';
import type { Transaction } from '../store/database.ts';
import { hint } from '../store/live-updates.ts';
import { lockBuilds } from '../store/transaction-locks.ts';
import { wake } from '../store/wakeups.ts';
import { dropBuilds } from './build-records.ts';

/** Lets what this agent builds run on others. Gives its name. */
export async function approveBuilder(lab: Lab, agentId: string, by: string): Promise<string> {
  const [agent] = await enrolledAgents(lab.db, { id: agentId });
  if (!agent) throw notFound('agent', agentId);
  const unfit = unfitAsBuilder(agent);
  if (unfit) throw new InputError(`Agent ${agent.name} can't be a builder: ${unfit}.`);
  await lab.db.$transaction(async (tx) => {
    await tx.builder.createMany({ data: { agentId, by }, skipDuplicates: true });
    // Between two polls it sends the probe and the layer.
    await wake(tx, agentId);
    await hint(tx, { topic: 'fleet' });
  });
  lab.send('dispatch');
  return agent.name;
}

/** Takes an approval back. Gives the agent's name. */
export async function dismissBuilder(lab: Lab, agentId: string): Promise<string> {
  const agent = await lab.db.agent.findUnique({ where: { id: agentId } });
  if (!agent) throw notFound('agent', agentId);
  await lab.db.$transaction((tx) => forgetBuilder(tx, agentId));
  lab.send('dispatch');
  return agent.name;
}

/** No lease that begins after this names anything that the agent has built. */
export async function forgetBuilder(tx: Transaction, agentId: string): Promise<void> {
  await lockBuilds(tx);
  await tx.builder.deleteMany({ where: { agentId } });
  await tx.nativeBuild.deleteMany({ where: { agentId } });
  await dropBuilds(tx, { agentId }, "Its builder's approval was taken back.");
  await hint(tx, { topic: 'fleet' });
}
