import * as z from 'zod';
import { MIRRORS_FOLDER } from '../mirrors/mirrors.ts';
import { BUNDLES_FOLDER } from '../store/bundles.ts';
import { LOGS_FOLDER } from '../store/logs.ts';

/** Raised when an older vklab would misread an archive. */
export const FORMAT = 1;

export const MANIFEST_FILE = 'vklab-backup.json';
export const TABLES_FOLDER = 'tables';
export const TOKENS_FOLDER = 'tokens';

/** The parts of the data folder that are a lab's own. The rest is an agent's, or is made anew. */
export const LAB_FOLDERS = [MIRRORS_FOLDER, LOGS_FOLDER, BUNDLES_FOLDER, TOKENS_FOLDER];

/** These say how files lie in a bucket. A backup has the files as they lie in a folder. */
export const BUCKET_TABLES = ['BucketClaim', 'MirrorChange'];

const tableSchema = z.object({
  name: z.string().regex(/^\w+$/),
  columns: z.array(z.string()),
  rows: z.int(),
});
export type DumpedTable = z.infer<typeof tableSchema>;

/** What the manifest of every format says. */
export const originSchema = z.object({ format: z.int(), version: z.string() });

export const manifestSchema = originSchema.extend({
  createdAt: z.iso.datetime(),
  /** Those that made the tables. */
  migrations: z.array(z.string()),
  tables: z.array(tableSchema),
});
export type BackupManifest = z.infer<typeof manifestSchema>;
