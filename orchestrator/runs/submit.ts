import type { RunRequest } from '../../core/api/requests.ts';
import type { Config } from '../../core/config/config.ts';
import { InputError } from '../../core/errors.ts';
import { chooseTargets } from '../../core/planning/jobs.ts';
import { SIDES } from '../../core/protocol/job.ts';
import type { Run, RunLabels } from '../../core/protocol/run.ts';
import type { Lab } from '../lab.ts';
import type { CommitHistory } from '../mirrors/commit-history.ts';
import { configFor } from '../repositories/config.ts';
import type { Transaction } from '../store/database.ts';
import type { Prisma } from '../store/generated/client.ts';
import { hint } from '../store/live-updates.ts';
import { storable } from '../store/storable-json.ts';

/** What the lab knows of a run that it starts by itself. A person's run has none of it. */
export interface RunOrigin
  extends Pick<
    Prisma.RunUncheckedCreateInput,
    'priority' | 'parentId' | 'state' | 'finishedAt' | 'report'
  > {
  trigger: Run['trigger'];
  /** The base branch's, of which the run's base may be an ancestor. */
  config: Config;
  /** Writes what must be stored with the run. If it throws, there is no run. */
  alongside?: (tx: Transaction, runId: string) => Promise<void>;
}

/** Checks all that the submitter could have got wrong, then queues the run and gives its id. */
export async function submitRun(
  lab: Lab,
  request: RunRequest,
  origin?: Partial<RunOrigin>,
): Promise<string> {
  const { repository: name, base, head, trust, baseTrust, options } = request;
  if (trust === 'trusted' && baseTrust === 'untrusted') {
    throw new InputError('A run with an untrusted base must be untrusted itself.');
  }
  const mirror = await lab.mirrors.open(name);
  const held = await mirror.treesAmong([base.tree, head.tree]);
  for (const side of SIDES) {
    const { tree } = request[side];
    if (held.includes(tree)) continue;
    throw new InputError(`The lab has no tree ${tree} (${side}) of ${name}. Upload it first.`);
  }
  const config = storable(origin?.config ?? (await configFor(lab, name, base, baseTrust)));
  chooseTargets(config, options);
  for (const tree of new Set(held)) await mirror.pin(tree);

  const about = storable(await aboutOf(mirror.history, request));

  await lab.db.repository.createMany({ data: { name }, skipDuplicates: true });
  const { alongside, ...columns } = origin ?? {};
  const id = await lab.db.$transaction(async (tx) => {
    const run = await tx.run.create({
      data: {
        ...columns,
        ...about,
        repositoryName: name,
        base,
        head,
        trust,
        baseTrust,
        options,
        config,
      },
    });
    await alongside?.(tx, run.id);
    await hint(tx, { topic: 'run', repository: name, runId: run.id });
    return run.id;
  });
  lab.log.info({ runId: id, repository: name }, 'A run was submitted');
  lab.send('planning', id);
  return id;
}

/** What the submitter does not tell of head's commit, the mirror may. */
async function aboutOf(
  history: CommitHistory,
  { head, about }: RunRequest,
): Promise<Partial<RunLabels>> {
  const told = { commit: head.commit, ...about };
  if (!told.commit || told.title !== undefined || !(await history.find(told.commit))) return told;
  const { author, subject } = await history.describe(told.commit);
  return { author, title: subject, ...told };
}
