import type { PlannedJob } from '../../core/planning/jobs.ts';
import type { Learnt } from '../../core/planning/spec.ts';
import type { Transaction } from '../store/database.ts';
import type { Job } from '../store/generated/client.ts';
import { storable } from '../store/storable.ts';

/** What earlier jobs of this repository, target and class taught the lab. */
export async function recall(
  tx: Transaction,
  repositoryName: string,
  { target, on }: PlannedJob,
): Promise<Learnt> {
  if (!on) return { recheckOnBase: [], workers: null };
  const known = await tx.knownResult.findFirst({
    where: { repositoryName, target: target.name, lineage: on.lineage },
  });
  const deviceClass = await tx.deviceClass.findUnique({ where: { name: on.class } });
  return { recheckOnBase: known?.recheckOnBase ?? [], workers: deviceClass?.workers ?? null };
}

export async function rememberFailures(
  tx: Transaction,
  repositoryName: string,
  { target, lineage }: Job,
  cases: string[],
): Promise<void> {
  if (lineage === null) return;
  const key = { repositoryName, target, lineage };
  const recheckOnBase = storable(cases);
  await tx.knownResult.upsert({
    where: { repositoryName_target_lineage: key },
    create: { ...key, recheckOnBase },
    update: { recheckOnBase },
  });
}

export async function rememberWorkers(
  tx: Transaction,
  { class: name }: Job,
  workers: number | null,
): Promise<void> {
  if (name === null || workers === null) return;
  await tx.deviceClass.upsert({ where: { name }, create: { name, workers }, update: { workers } });
}
