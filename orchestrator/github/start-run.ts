import { type RunRequest, runRequestSchema } from '../../core/api/requests.ts';
import type { Config } from '../../core/config/config.ts';
import { InputError } from '../../core/errors.ts';
import type { NoRunReason } from '../../core/github/commit-report.ts';
import { allowedOptions, type Experiment } from '../../core/github/custom-run-options.ts';
import { matchesPaths } from '../../core/github/globs.ts';
import type { CommitAdmission } from '../../core/github/trust.ts';
import { warnOfRefusals } from '../../core/planning/sandbox-warnings.ts';
import type { Run, RunLabels } from '../../core/protocol/run.ts';
import { enrolledAgents, serving } from '../fleet/agents.ts';
import type { Lab } from '../lab.ts';
import { submitRun } from '../runs/submit.ts';
import type { Prisma, RunState, Subject } from '../store/generated/client.ts';
import { storable } from '../store/storable-json.ts';
import { MistakeInHead, type RunSources, reviewChanges } from './run-sources.ts';
import { currentReport } from './watched-refs.ts';

type Trigger = Extract<Run['trigger'], 'merge-group' | 'command' | 'pull-request' | 'push'>;

/** A merge queue holds everyone up, and nobody waits for a push. */
const PRIORITIES: Record<Trigger, number> = {
  'merge-group': 20,
  command: 10,
  'pull-request': 0,
  push: -10,
};

/** What a person asked for. Such a run is never skipped. */
export interface ManualRequest {
  commandId?: number;
  experiment?: Experiment & { command: string; by: string };
}

interface ReportPlan {
  subject: Subject;
  sha: string;
  baseBranch: string;
  trigger: Trigger;
  about: Partial<RunLabels>;
  request?: ManualRequest;
  sources: () => Promise<RunSources>;
  admission: (config: Config, sources: RunSources) => Promise<CommitAdmission>;
}

/** Gives a commit a new report, with a run or with the reason why it can't have one. */
export async function startReport(lab: Lab, start: ReportPlan): Promise<void> {
  const { subject, sha, baseBranch, request } = start;
  const experiment = request?.experiment;
  const report = storable({
    subjectId: subject.id,
    sha,
    baseBranch,
    commandId: request?.commandId,
    experiment: experiment && { command: experiment.command, by: experiment.by },
  });
  const row = { ...report, createdAt: new Date(lab.github.now()) };
  try {
    await submit(lab, start, row);
  } catch (error) {
    // A command's author is answered in the comment, and the checks stay as they are.
    if (!(error instanceof InputError) || request?.commandId) throw error;
    const problem = { message: error.message, inHead: error instanceof MistakeInHead };
    await lab.db.report.create({
      data: { ...row, problem: storable(problem satisfies NoRunReason) },
    });
  }
}

async function submit(
  lab: Lab,
  start: ReportPlan,
  report: Prisma.ReportUncheckedCreateWithoutRunInput,
): Promise<void> {
  const { subject, trigger, request } = start;
  const current = await currentReport(lab.db, subject);
  const repository = subject.repositoryName;
  const sources = await start.sources();
  const { base, head, notes, checkout } = sources;
  const { changed, config } = await reviewChanges(lab, repository, sources);
  const skipped = !request && !changed.some(matchesPaths(config.github.paths));
  const admission = await start.admission(config, sources);
  const experiment = request?.experiment;
  if (request?.commandId && admission === 'awaiting-approval') {
    throw new InputError(`This commit needs approval first: \`/vklab approve ${start.sha}\`.`);
  }

  const state = stateOf(skipped, admission);
  const run = runRequestSchema.parse({
    repository,
    base: { ...base, env: experiment?.env.base },
    head: { ...head, env: experiment?.env.head },
    trust: admission === 'trusted' ? 'trusted' : 'untrusted',
    options: experiment && allowedOptions(experiment, config),
    about: { ...start.about, commit: start.sha },
  });
  const allNotes = [...notes, ...trustNotes(state, admission, start.sha)];
  if (run.trust === 'untrusted' && !skipped)
    allNotes.push(...(await refusalNotes(lab, run, config)));
  await submitRun(lab, run, {
    trigger,
    priority: PRIORITIES[trigger],
    parentId: current?.sha === start.sha ? current.runId : null,
    config,
    state,
    finishedAt: skipped ? report.createdAt : null,
    report: { create: { ...report, notes: storable(allNotes), checkout } },
  });
}

async function refusalNotes({ db }: Lab, run: RunRequest, config: Config): Promise<string[]> {
  const agents = serving(await enrolledAgents(db), run.repository);
  const enrolled = agents.flatMap(({ devices, host, untrustedWork }) =>
    devices.map((device) => ({ device, host, untrustedWork })),
  );
  return warnOfRefusals(config, run.options, enrolled);
}

function stateOf(skipped: boolean, admission: CommitAdmission): RunState {
  if (skipped) return 'skipped';
  return admission === 'awaiting-approval' ? 'awaitingApproval' : 'queued';
}

function trustNotes(state: RunState, admission: CommitAdmission, sha: string): string[] {
  if (state === 'skipped') return ['To run it all the same, comment `/vklab run`.'];
  if (admission === 'trusted') return [];
  if (admission === 'untrusted') return ['It runs as untrusted code.'];
  return [
    'The commit is not known to come from people with write access, and it would run on lent machines.',
    `After reading it, press "Approve and run" or comment \`/vklab approve ${sha}\`.`,
  ];
}
