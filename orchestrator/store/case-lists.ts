import { createHash } from 'node:crypto';
import type { Transaction } from './database.ts';
import { pack, unpack } from './gzipped-json.ts';

/** A list is megabytes long and nearly every job has the same one, so it is kept by content. */
export interface CaseList {
  hash: string;
  /** Frozen, as all jobs that have this list share it. */
  cases: string[];
  /** Of its JSON. */
  bytes: number;
}

/** Enough for base, head and the lists of a few other changes. */
const CACHED_LISTS = 4;

/** The latest first. A hash stands for the same list in any database, and for ever. */
let cache: CaseList[] = [];

function keepInCache(list: CaseList): CaseList {
  cache = [list, ...cache.filter((other) => other !== list)].slice(0, CACHED_LISTS);
  return list;
}

function describe(cases: string[]): CaseList {
  const json = JSON.stringify(cases);
  const hash = createHash('sha256').update(json).digest('hex');
  Object.freeze(cases);
  return { hash, cases, bytes: Buffer.byteLength(json) };
}

/** Comparing with the cached lists takes a tenth of the time of hashing. */
export function caseListOf(cases: string[]): CaseList {
  const isSame = (known: CaseList): boolean =>
    known.cases.length === cases.length && cases.every((name, at) => name === known.cases[at]);
  const found = cache.find((known) => known.cases === cases) ?? cache.find(isSame);
  return keepInCache(found ?? describe(cases));
}

export async function storeCaseList(
  tx: Transaction,
  attemptId: string,
  { hash, cases }: CaseList,
): Promise<void> {
  if (!(await tx.caseList.count({ where: { hash } }))) {
    await tx.caseList.createMany({
      data: { hash, content: await pack(cases) },
      skipDuplicates: true,
    });
  }
  await tx.caseListUse.createMany({ data: { attemptId, hash }, skipDuplicates: true });
}

export async function findCases(db: Transaction, hash: string): Promise<string[] | null> {
  const known = cache.find((list) => list.hash === hash);
  if (known) return keepInCache(known).cases;
  const row = await db.caseList.findUnique({ where: { hash } });
  return row && caseListOf(await unpack<string[]>(row.content)).cases;
}
