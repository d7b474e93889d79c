import { runRequestSchema } from '../../core/api/requests.ts';
import { configSchema } from '../../core/config/config.ts';
import type { RunSummary } from '../../core/protocol/summary.ts';
import type { Caller } from '../identity/rights.ts';
import type { Lab } from '../lab.ts';
import { RequestRefusal } from '../refusal.ts';
import { CANCELLABLE } from '../runs/finish.ts';
import { submitRun } from '../runs/submit.ts';
import type { Database } from '../store/database.ts';
import type { Report, Run } from '../store/generated/client.ts';
import type { RequestReceipt } from '../store/idempotency-record.ts';
import { recordEvent } from './incoming-events.ts';
import { currentReport } from './watched-refs.ts';

type RunFacts = Pick<Run, 'id' | 'state' | 'trigger' | 'trust'>;

/** A night and a bisection step each have their place in a series, which a copy would not. */
const UNREPEATABLE = ['nightly', 'bisection'];

/** In place of the id of a run that an event will start. */
const NO_RUN_YET = '';

/** The run's report, if that is the one whose checks count on GitHub. */
async function standingReportOf(db: Database, { id }: RunFacts): Promise<Report | null> {
  const report = await db.report.findUnique({ where: { runId: id }, include: { subject: true } });
  if (!report || report.subject.closed) return null;
  return (await currentReport(db, report.subject))?.id === report.id ? report : null;
}

export async function actionsOn(db: Database, run: RunFacts): Promise<RunSummary['actions']> {
  if (run.state === 'awaitingApproval') return ['approve', 'cancel'];
  if (CANCELLABLE.includes(run.state)) return ['cancel'];
  if (UNREPEATABLE.includes(run.trigger)) return [];
  // A copy of a run that never got jobs could be a way round the approval that it waited for.
  const wasAdmitted = run.trust === 'trusted' || (await db.job.count({ where: { runId: run.id } }));
  return wasAdmitted || (await standingReportOf(db, run)) ? ['rerun'] : [];
}

/** A run with checks is repeated as its button on GitHub does. Any other is copied, and this gives
 * the copy's id. */
export async function rerun(
  lab: Lab,
  id: string,
  caller: Caller,
  receipt: RequestReceipt,
): Promise<string> {
  const run = await lab.db.run.findUniqueOrThrow({ where: { id } });
  if (!(await actionsOn(lab.db, run)).includes('rerun'))
    throw new RequestRefusal(409, whyNoRerun(run));
  const report = await standingReportOf(lab.db, run);
  if (report) return press(lab, run, report, 'rerun', caller, receipt);
  const request = runRequestSchema.parse({ ...run, repository: run.repositoryName, about: run });
  const config = configSchema.parse(run.config);
  return submitRun(lab, request, {
    trigger: 'api',
    parentId: id,
    config,
    alongside: receipt.store,
  });
}

function whyNoRerun({ state, trigger }: RunFacts): string {
  if (CANCELLABLE.includes(state)) return 'This run is not over. Wait for it, or cancel it first.';
  if (UNREPEATABLE.includes(trigger)) return `A ${trigger} run is not repeated. Start a new one.`;
  return 'This commit was never approved, and its pull request has moved on.';
}

export async function approve(
  lab: Lab,
  id: string,
  commit: string,
  caller: Caller,
  receipt: RequestReceipt,
): Promise<string> {
  const run = await lab.db.run.findUniqueOrThrow({ where: { id } });
  const report = run.state === 'awaitingApproval' && (await standingReportOf(lab.db, run));
  if (!report) throw new RequestRefusal(409, 'This run is not waiting for approval.');
  if (report.sha !== commit) {
    throw new RequestRefusal(
      409,
      `This run is of commit ${report.sha}, and not of the one you approved.`,
    );
  }
  return press(lab, run, report, 'approve', caller, receipt);
}

/** It takes its turn among the repository's events, so it can't race a push or a command. */
async function press(
  lab: Lab,
  { repositoryName }: Run,
  { id: check, sha }: Report,
  action: 'rerun' | 'approve',
  { name: by, via }: Caller,
  receipt: RequestReceipt,
): Promise<typeof NO_RUN_YET> {
  const event = { kind: 'button', action, sha, check, by, withToken: via === 'token' } as const;
  await recordEvent(lab, repositoryName, `action/${receipt.id}`, event);
  await receipt.store(lab.db, NO_RUN_YET);
  return NO_RUN_YET;
}
