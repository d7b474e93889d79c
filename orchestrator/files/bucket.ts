import { S3mini, S3ServiceError } from 's3mini';
import type { StoreOutage } from '../refusal.ts';
import { codeOf, outageOf } from './bucket-errors.ts';
import type { BucketSettings } from './bucket-settings.ts';
import type { StoredFile } from './file-store.ts';

/** A reply must begin within this time, plus the time that its request takes on a slow line. */
const TIMEOUT_MS = 10_000;
const SLOW_BYTES_PER_MS = 250;

const BINARY = 'application/octet-stream';

/** HTTP wants an ETag in `If-Match` as it came, in quotes. Ceph answers that with 412. */
const ETAG_FORMS = [(etag: string) => etag, (etag: string) => etag.replaceAll('"', '')];

/** An object that is small enough to hold, and what tells this version of it from the next. */
export interface ObjectVersion {
  bytes: Buffer;
  etag: string;
}

/** The requests that a lab makes of an S3 bucket. Each one that fails throws a `StoreOutage`. */
export class Bucket {
  readonly #s3: S3mini;
  #outage: StoreOutage | null = null;
  #isProbing = false;
  /** Once one has worked, it is the only one that is tried. */
  #etagForms = ETAG_FORMS;

  constructor({ url, region, accessKey, secretKey }: BucketSettings, timeoutMs = TIMEOUT_MS) {
    const credentials = { accessKeyId: accessKey, secretAccessKey: secretKey };
    this.#s3 = new S3mini({
      endpoint: url,
      region,
      ...credentials,
      fetch: fetchWithin(timeoutMs),
    });
  }

  open(key: string): Promise<Response | null> {
    return this.#ask((s3) => s3.getObjectRaw(key).catch(nullIfNoSuchKey));
  }

  read(key: string): Promise<ObjectVersion | null> {
    return this.#ask(async (s3) => {
      const response = await s3.getObjectRaw(key).catch(nullIfNoSuchKey);
      if (!response) return null;
      const bytes = Buffer.from(await response.arrayBuffer());
      return { bytes, etag: response.headers.get('etag') ?? '' };
    });
  }

  /** False when the object is no longer the one that was read, and then nothing is written. */
  async replace(key: string, read: ObjectVersion | null, bytes: Buffer): Promise<boolean> {
    if (!read) return this.#putIf(key, bytes, { 'if-none-match': '*' });
    for (const form of this.#etagForms) {
      if (!(await this.#putIf(key, bytes, { 'if-match': form(read.etag) }))) continue;
      this.#etagForms = [form];
      return true;
    }
    return false;
  }

  #putIf(key: string, bytes: Buffer, condition: Record<string, string>): Promise<boolean> {
    return this.#ask((s3) =>
      s3
        .putObject(key, bytes, BINARY, undefined, condition)
        .then(drain)
        .then(() => true, falseIfRaced),
    );
  }

  upload(key: string, content: ReadableStream, length: number): Promise<void> {
    const body = length > 0 ? content : '';
    return this.#ask((s3) => s3.putObject(key, body, BINARY, undefined, {}, length).then(drain));
  }

  /** The objects whose keys begin with the prefix. */
  list(prefix: string, limit?: number): Promise<Map<string, StoredFile>> {
    return this.#ask(async (s3) => {
      const objects = await s3.listObjects('/', prefix, limit);
      if (!objects) throw new S3ServiceError('', 404, undefined, '<Code>NoSuchBucket</Code>');
      return new Map(objects.map((it) => [it.Key, { bytes: it.Size, writtenAt: it.LastModified }]));
    });
  }

  async remove(key: string): Promise<void> {
    await this.#ask((s3) => s3.deleteObject(key));
  }

  /**
   * While the store is silent, one request at a time finds out whether it is back and the rest fail
   * at once. A log's writer holds a database connection, and waiting ones would take them all.
   */
  async #ask<T>(request: (s3: S3mini) => Promise<T>): Promise<T> {
    if (this.#outage && this.#isProbing) throw this.#outage;
    const isProbe = this.#outage !== null;
    this.#isProbing ||= isProbe;
    try {
      const reply = await request(this.#s3);
      this.#outage = null;
      return reply;
    } catch (error) {
      const outage = outageOf(error);
      this.#outage = error instanceof Timeout ? outage : null;
      throw outage;
    } finally {
      if (isProbe) this.#isProbing = false;
    }
  }
}

class Timeout extends Error {}

function fetchWithin(timeoutMs: number): typeof fetch {
  return async (url, request) => {
    const bytes = Number(new Headers(request?.headers).get('content-length'));
    const late = new AbortController();
    const giveUp = (): void => late.abort(new Timeout('timed out'));
    const timer = setTimeout(giveUp, timeoutMs + bytes / SLOW_BYTES_PER_MS);
    // To be able to follow a redirect, fetch would keep all of an upload in memory.
    const streaming = { duplex: 'half', redirect: 'error', window: null } as const;
    try {
      return await fetch(url, { ...request, ...streaming, signal: late.signal });
    } finally {
      clearTimeout(timer);
    }
  };
}

/** A connection is free again only when its reply has been read. */
async function drain(response: Response): Promise<void> {
  await response.arrayBuffer();
}

function nullIfNoSuchKey(error: unknown): null {
  if (codeOf(error) === 'NoSuchKey') return null;
  throw error;
}

function falseIfRaced(error: unknown): false {
  if (error instanceof S3ServiceError && [409, 412].includes(error.status)) return false;
  throw error;
}
