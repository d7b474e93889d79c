import { randomUUID } from 'node:crypto';
import { InputError } from '../../core/errors.ts';
import type { Bucket, Version } from './bucket.ts';
import { failAsCommand } from './bucket-errors.ts';

/** Refuses a store in which a log could not grow, or in which a late write could undo its lines. */
export async function checkConditionalWrites(bucket: Bucket): Promise<void> {
  const key = `vklab-check-${randomUUID()}`;
  const fault = await findFault(bucket, key)
    .finally(() => bucket.remove(key))
    .catch(failAsCommand);
  if (!fault) return;
  throw new InputError(`The store at VKLAB_S3_URL ${fault}. The lab needs conditional writes.`);
}

async function findFault(bucket: Bucket, key: string): Promise<string | null> {
  const write = (text: string, over: Version | null): Promise<boolean> =>
    bucket.replace(key, over, Buffer.from(text));
  if (!(await write('first', null))) return 'refuses a PUT with If-None-Match';
  const read = await bucket.read(key);
  if (await write('late', null)) return 'ignores If-None-Match on a PUT';
  if (!(await write('second', read))) return 'refuses a PUT whose If-Match is right';
  return (await write('late', read)) ? 'ignores If-Match on a PUT' : null;
}
