import { randomUUID } from 'node:crypto';
import { InputError } from '../../core/errors.ts';
import type { Bucket, ObjectVersion } from '../files/bucket.ts';
import { failAsCommand } from '../files/bucket-errors.ts';
import type { Database } from '../store/database.ts';

// A bucket and a database that belong together hold the same mark. Without that, a replica with
// other settings would split the lab's files, and two labs' retention would empty a shared bucket.

const MARK_KEY = 'vklab-lab';

export const NEEDS_BUCKET = 'This lab keeps its files in a bucket. Set VKLAB_S3_URL and its keys.';

/** Refuses a store that is not this lab's, or is unfit. A new lab takes a bucket that no other has. */
export async function checkStoreOwner(db: Database, bucket: Bucket | null): Promise<void> {
  const claim = await db.bucketClaim.findFirst();
  if (!bucket) {
    if (!claim) return;
    throw new InputError(NEEDS_BUCKET);
  }
  const found = await ownerMarkOf(bucket);
  await checkConditionalWrites(bucket);
  // Read after the bucket, since a replica that starts beside this one marks the database first.
  if (found) return requireOwnMark(db, found);
  if (!(await db.run.findFirst({ select: { id: true } }))) return claimBucket(db, bucket);
  throw new InputError(
    claim
      ? "The bucket at VKLAB_S3_URL does not hold this lab's files."
      : 'This lab keeps its files in its data folder. To move them to a bucket, run "vklab backup" without VKLAB_S3_URL, and "vklab restore" with it.',
  );
}

export async function claimBucket(db: Database, bucket: Bucket): Promise<void> {
  await db.bucketClaim.createMany({ data: { mark: randomUUID() }, skipDuplicates: true });
  const { mark } = await db.bucketClaim.findFirstOrThrow();
  if (await bucket.replace(MARK_KEY, null, Buffer.from(mark))) return;
  await requireOwnMark(db, await ownerMarkOf(bucket));
}

/** Null when no lab has the bucket. As a command's first request, it also tries the settings. */
export async function ownerMarkOf(bucket: Bucket): Promise<string | null> {
  try {
    const found = await bucket.read(MARK_KEY);
    // Some stores answer for a bucket that is not there as for a key that is not.
    await bucket.list(MARK_KEY, 1);
    return found?.bytes.toString() ?? null;
  } catch (error) {
    failAsCommand(error);
  }
}

async function requireOwnMark(db: Database, mark: string | null): Promise<void> {
  if ((await db.bucketClaim.findFirst())?.mark === mark) return;
  throw new InputError('The bucket at VKLAB_S3_URL belongs to another lab. Give each its own.');
}

/** Refuses a store in which a log could not grow, or in which a late write could undo its lines. */
async function checkConditionalWrites(bucket: Bucket): Promise<void> {
  const key = `vklab-check-${randomUUID()}`;
  const fault = await findFault(bucket, key)
    .finally(() => bucket.remove(key))
    .catch(failAsCommand);
  if (!fault) return;
  throw new InputError(`The store at VKLAB_S3_URL ${fault}. The lab needs conditional writes.`);
}

async function findFault(bucket: Bucket, key: string): Promise<string | null> {
  const write = (text: string, over: ObjectVersion | null): Promise<boolean> =>
    bucket.replace(key, over, Buffer.from(text));
  if (!(await write('first', null))) return 'refuses a PUT with If-None-Match';
  const read = await bucket.read(key);
  if (await write('late', null)) return 'ignores If-None-Match on a PUT';
  if (!(await write('second', read))) return 'refuses a PUT whose If-Match is right';
  return (await write('late', read)) ? 'ignores If-Match on a PUT' : null;
}
