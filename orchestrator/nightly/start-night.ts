import { type NightRequest, runRequestSchema } from '../../core/api/requests.ts';
import type { Config } from '../../core/config/config.ts';
import { InputError } from '../../core/errors.ts';
import { NIGHT_PRIORITY } from '../../core/planning/nightly-jobs.ts';
import { shortId } from '../../core/text-format.ts';
import type { Lab } from '../lab.ts';
import { RequestRefusal } from '../refusal.ts';
import { fetchTip, type NamedCommit, obtainCommit, sideOf } from '../repositories/commits.ts';
import { configFor } from '../repositories/config.ts';
import { UNFINISHED } from '../runs/finish.ts';
import { submitRun } from '../runs/submit.ts';
import type { Transaction } from '../store/database.ts';
import type { RequestReceipt } from '../store/idempotency-record.ts';
import { lockRepository } from '../store/transaction-locks.ts';

/** What a night's row says once it has its run. */
interface Started {
  state: 'started';
  runId: string;
  commit: string;
  base: string | null;
}

/** Starts a night that a person asked for, and gives its run's id. */
export function startNightNow(
  lab: Lab,
  name: string,
  request: NightRequest,
  receipt: RequestReceipt,
): Promise<string> {
  return startNight(lab, name, request, async (tx, started) => {
    const dueAt = new Date(lab.now());
    await tx.night.create({ data: { ...started, repositoryName: name, dueAt } });
    await receipt.store(tx, started.runId);
  });
}

/** Submits a night's run. That is stored together with what `record` writes, or not at all. */
export async function startNight(
  lab: Lab,
  repository: string,
  request: NightRequest,
  record: (tx: Transaction, started: Started) => Promise<void>,
): Promise<string> {
  const { history } = await lab.mirrors.open(repository);
  const tip = await tipOf(lab, repository, request.commit);
  const named = request.base ? await ancestorOf(lab, repository, request.base, tip) : null;
  const since = named ?? (await lastNightBefore(lab, repository, tip)) ?? tip.sha;
  const head = await sideOf(history, tip);
  const base = await sideOf(history, { sha: since, label: shortId(since) });
  const config = await withReference(
    lab,
    repository,
    await configFor(lab, repository, head, 'trusted'),
  );
  const { author, subject: title } = await history.describe(tip.sha);
  const about = { branch: tip.branch, commit: tip.sha, author, title };
  const run = runRequestSchema.parse({ repository, base, head, about, options: request.options });
  return submitRun(lab, run, {
    trigger: 'nightly',
    priority: NIGHT_PRIORITY,
    config,
    alongside: async (tx, runId) => {
      await lockRepository(tx, repository);
      await refuseOverlap(tx, repository);
      await record(tx, { state: 'started', runId, commit: tip.sha, base: named });
    },
  });
}

/** Each night takes up from the one before, so two can't run at once. */
export async function refuseOverlap(db: Transaction, repositoryName: string): Promise<void> {
  const running = await db.night.findFirst({
    where: { repositoryName, run: { state: { in: UNFINISHED } } },
  });
  if (running)
    throw new RequestRefusal(409, `The night before, run ${running.runId}, has not ended.`);
}

async function tipOf(
  lab: Lab,
  repository: string,
  uploaded: string | null,
): Promise<NamedCommit & { branch?: string }> {
  const tip = await fetchTip(lab, repository);
  if (tip && uploaded && uploaded !== tip.sha) {
    throw new InputError(
      `This lab's nights of ${repository} follow ${tip.label}, and ${shortId(uploaded)} is not its tip.`,
    );
  }
  if (tip) return { ...tip, branch: tip.label };
  if (uploaded)
    return { sha: await obtainCommit(lab, repository, uploaded), label: shortId(uploaded) };
  throw new InputError(
    `The lab follows no branch of ${repository}. Name one with "vklab nights follow", or use "vklab run --nightly" in a checkout.`,
  );
}

async function ancestorOf(lab: Lab, name: string, sha: string, tip: NamedCommit): Promise<string> {
  const { history } = await lab.mirrors.open(name);
  if (await history.isAncestor(await obtainCommit(lab, name, sha), tip.sha)) return sha;
  throw new InputError(`The base, ${shortId(sha)}, is not an ancestor of ${tip.label}.`);
}

/** The run's base only names the night's range. Each job finds its own. */
async function lastNightBefore(lab: Lab, name: string, tip: NamedCommit): Promise<string | null> {
  const { history } = await lab.mirrors.open(name);
  const last = await lab.db.night.findFirst({
    where: { repositoryName: name, run: { state: 'done' } },
    orderBy: { runId: 'desc' },
  });
  return last?.commit ? history.mergeBaseIfKnown(last.commit, tip.sha) : null;
}

/** The config with its reference's full id. */
async function withReference(lab: Lab, repository: string, config: Config): Promise<Config> {
  const { nightly } = config;
  if (!nightly.reference) return config;
  const reference = await obtainCommit(lab, repository, nightly.reference).catch(
    (error: unknown) => {
      throw error instanceof InputError
        ? new InputError(`\`nightly.reference\` can't be used. ${error.message}`)
        : error;
    },
  );
  return { ...config, nightly: { ...nightly, reference } };
}
