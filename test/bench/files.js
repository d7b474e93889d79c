// How much memory the largest bundle and the largest log take on their way through each store.
import { randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MAX_LOG_BYTES } from '../../core/api/lease.ts';
import { MAX_ARCHIVE_BYTES } from '../../core/protocol/build.ts';
import { Bucket } from '../../orchestrator/files/bucket.ts';
import { BucketStore } from '../../orchestrator/files/bucket-store.ts';
import { FolderStore } from '../../orchestrator/files/folder-store.ts';
import { startSeaweedfs } from '../s3/seaweedfs.ts';

const MIB = 2 ** 20;
/** An orchestrator may have 400 MB in all. */
const TARGET_MIB = 150;
const PIECE = randomBytes(MIB);

async function* bundle() {
  // Copies, as a socket gives them. A store that hoarded one buffer many times would not grow.
  for (let sent = 0; sent < MAX_ARCHIVE_BYTES; sent += MIB) yield Buffer.from(PIECE);
}

async function expectBytes(content, wanted) {
  let bytes = 0;
  for await (const chunk of content) bytes += chunk.length;
  if (bytes !== wanted) throw new Error(`Read ${bytes} bytes of ${wanted}.`);
}

async function moveThrough(files) {
  await files.put('bundles/largest', bundle());
  await expectBytes(await files.get('bundles/largest'), MAX_ARCHIVE_BYTES);
  await files.remove('bundles/largest');
  for (let at = 0; at < MAX_LOG_BYTES; at += MIB) await files.writeRange('logs/longest', at, PIECE);
  await expectBytes(files.readRange('logs/longest', 0, MAX_LOG_BYTES), MAX_LOG_BYTES);
}

const folder = await mkdtemp(join(tmpdir(), 'vklab-bench-'));
const { stop, port, accessKey, secretKey } = await startSeaweedfs();
try {
  const url = `http://127.0.0.1:${port}/first`;
  const bucket = new Bucket({ url, region: 'us-east-1', accessKey, secretKey });
  const stores = { folder: new FolderStore(folder), bucket: new BucketStore(bucket, folder) };
  const idle = process.memoryUsage.rss();
  // The peak only rises, so the baseline goes first.
  for (const [name, files] of Object.entries(stores)) {
    await moveThrough(files);
    const grown = Math.round((process.resourceUsage().maxRSS * 1024 - idle) / MIB);
    console.log(`A ${name}: resident memory grew by ${grown} MiB at most (target ${TARGET_MIB})`);
    if (grown > TARGET_MIB) process.exitCode = 1;
  }
} finally {
  await stop();
  await rm(folder, { recursive: true });
}
