import { sum } from 'simple-statistics';
import { MAX_LISTED_CASES, type SentEvidence, UNKNOWN_LISTING } from '../../core/api/lease.ts';
import { withEnd } from '../../core/engine/evidence.ts';
import type { Evidence } from '../../core/suites/schemas.ts';
import { RequestRefusal } from '../refusal.ts';
import { type CaseList, caseListOf, findCases, storeCaseList } from './case-lists.ts';
import { databaseTime, type Transaction } from './database.ts';
import type { Attempt } from './generated/client.ts';
import { pack, unpack } from './gzipped-json.ts';

/** Judging holds all of an attempt's evidence in memory. */
export const MAX_EVIDENCE_BYTES = 256 * 2 ** 20;

type Listing = Extract<Evidence, { type: 'listing' }>;
export type StoredEvidence =
  Exclude<Evidence, Listing> | (Omit<Listing, 'cases'> & { caseList: string });

/** Puts each listing in the place of its hash. */
export async function expandListings(db: Transaction, sent: SentEvidence[]): Promise<Evidence[]> {
  const evidence: Evidence[] = [];
  let listed = 0;
  for (const item of sent) {
    if (item.type !== 'listing-hash') {
      evidence.push(item);
      continue;
    }
    const cases = await findCases(db, item.hash);
    if (!cases)
      throw new RequestRefusal(UNKNOWN_LISTING, 'The lab has no such listing. Send its cases.');
    // A few bytes stand for megabytes here, so the limit can't wait until all are loaded.
    listed += cases.length;
    if (listed > MAX_LISTED_CASES) throw tooManyCases();
    evidence.push({ type: 'listing', side: item.side, cases });
  }
  return evidence;
}

/** Stores a chunk of a locked attempt. A number that it already has changes nothing. */
export async function storeEvidence(
  tx: Transaction,
  attempt: Pick<Attempt, 'id' | 'evidenceBytes'>,
  number: number,
  evidence: Evidence[],
): Promise<void> {
  const parts = evidence.map(setListApart);
  const stored = parts.map(({ item }) => item);
  const data = { attemptId: attempt.id, number, content: await pack(stored) };
  if ((await tx.evidenceChunk.createMany({ data, skipDuplicates: true })).count === 0) return;
  await countCases(tx, attempt.id, evidence);
  const lists = parts.flatMap(({ list }) => list ?? []);
  const bytes = Buffer.byteLength(JSON.stringify(stored)) + sum(lists.map((list) => list.bytes));
  const evidenceBytes = attempt.evidenceBytes + bytes;
  if (evidenceBytes > MAX_EVIDENCE_BYTES) {
    throw new RequestRefusal(
      413,
      `A task's evidence is limited to ${MAX_EVIDENCE_BYTES / 2 ** 20} MiB.`,
    );
  }
  for (const list of lists) await storeCaseList(tx, attempt.id, list);
  const built = evidence.some(tellsOfBinaries);
  const builtAt = built ? await databaseTime(tx) : undefined;
  await tx.attempt.updateMany({ where: { id: attempt.id }, data: { evidenceBytes, builtAt } });
}

/** A released archive is not built, and only the side's environment says that it is at hand. */
function tellsOfBinaries(item: Evidence): boolean {
  if (item.type === 'environment') return 'build.archive' in item.environment;
  return item.type === 'build';
}

/** Judging takes time and memory by the case, however short the names are. */
async function countCases(tx: Transaction, id: string, evidence: Evidence[]): Promise<void> {
  const added = sum(evidence.map((item) => (item.type === 'listing' ? item.cases.length : 0)));
  if (added === 0) return;
  const fits = await tx.$executeRaw`
    UPDATE "Attempt" SET "listedCases" = "listedCases" + ${added}
    WHERE id = ${id} AND "listedCases" + ${added} <= ${MAX_LISTED_CASES}`;
  if (!fits) throw tooManyCases();
}

function tooManyCases(): RequestRefusal {
  const limit = MAX_LISTED_CASES.toLocaleString('en');
  return new RequestRefusal(
    413,
    `A task may list ${limit} cases, those of base and head together.`,
  );
}

function setListApart(item: Evidence): { item: StoredEvidence; list?: CaseList } {
  if (item.type !== 'listing') return { item };
  const { cases, ...rest } = item;
  const list = caseListOf(cases);
  return { item: { ...rest, caseList: list.hash }, list };
}

/** Whether an attempt's chunks are exactly those numbered from 0 up to `count`. */
export async function hasAllEvidence(
  tx: Transaction,
  attemptId: string,
  count: number,
): Promise<boolean> {
  const chunks = await tx.evidenceChunk.findMany({
    where: { attemptId },
    select: { number: true },
  });
  return chunks.length === count && chunks.every(({ number }) => number < count);
}

/** An attempt's evidence, in the order in which it was recorded. */
export async function loadEvidence(
  db: Transaction,
  attemptId: string,
  isNeeded: (item: StoredEvidence) => boolean = () => true,
): Promise<Evidence[]> {
  const chunks = await db.evidenceChunk.findMany({
    where: { attemptId },
    orderBy: { number: 'asc' },
  });
  const evidence: Evidence[] = [];
  for (const { content } of chunks) {
    for (const item of await unpack<StoredEvidence[]>(content)) {
      if (isNeeded(item)) evidence.push(await withCases(db, item));
    }
  }
  return evidence;
}

/** What a job's result follows from: the evidence of each completed or kept slice, in turn. */
export async function loadJobEvidence(db: Transaction, jobId: string): Promise<Evidence[]> {
  const attempts = await db.attempt.findMany({
    where: { task: { jobId }, isAside: false, OR: [{ ending: 'completed' }, { isKept: true }] },
    orderBy: { task: { slice: 'asc' } },
    select: { id: true, isKept: true },
  });
  const slices: Evidence[][] = [];
  for (const { id, isKept } of attempts) {
    const evidence = await loadEvidence(db, id);
    slices.push(isKept ? withEnd(evidence) : evidence);
  }
  return slices.flat();
}

async function withCases(db: Transaction, item: StoredEvidence): Promise<Evidence> {
  if (item.type !== 'listing') return item;
  const { caseList: hash, ...rest } = item;
  const cases = await findCases(db, hash);
  if (!cases) throw new Error(`The list of cases ${hash} is gone.`);
  return { ...rest, cases };
}
