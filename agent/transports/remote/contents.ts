import { readdir, readlink, stat } from 'node:fs/promises';
import { basename, join, relative, sep } from 'node:path';
import { sha256Of } from '../../../filesystem/checksum.ts';

export interface PushedFile {
  /** Within its folder, with `/` between the parts. */
  name: string;
  source: string;
  bytes: number;
  sha256: string;
}

/** All that a folder holds, or one file as if it were alone in a folder. */
export interface PushedContents {
  isFolder: boolean;
  files: PushedFile[];
  links: { name: string; target: string }[];
}

/** Links are not followed, since an untrusted build may have made them. */
export async function contentsOf(path: string): Promise<PushedContents> {
  if (!(await stat(path)).isDirectory()) {
    return { isFolder: false, files: [await describeFile(basename(path), path)], links: [] };
  }
  const contents: PushedContents = { isFolder: true, files: [], links: [] };
  const entries = await readdir(path, { recursive: true, withFileTypes: true });
  for (const entry of entries.sort((a, b) => a.name.localeCompare(b.name))) {
    const source = join(entry.parentPath, entry.name);
    const name = relative(path, source).replaceAll(sep, '/');
    if (entry.isFile()) contents.files.push(await describeFile(name, source));
    if (entry.isSymbolicLink()) contents.links.push({ name, target: await readlink(source) });
  }
  return contents;
}

async function describeFile(name: string, source: string): Promise<PushedFile> {
  const sha256 = await sha256Of(source);
  return { name, source, bytes: (await stat(source)).size, sha256 };
}
