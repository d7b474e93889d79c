import { createHash } from 'node:crypto';
import {
  existsSync,
  lstatSync,
  lutimesSync,
  mkdirSync,
  readdirSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { InputError, messageOf } from '../core/errors.ts';

/** Characters that mean nothing to a shell, CMake, Ninja, a dependency file or a search path. */
const PLAIN = process.platform === 'win32' ? /^[a-z]:[\w.~/\\-]*$/i : /^[\w./-]+$/;

/** The system clears away what lies untouched in a temporary folder for days. */
const RENEW_MS = 60 * 60 * 1000;

const renewed = new Set<string>();

/**
 * A path to the folder that any tool can take: its own, or else a link to it. The link is the same
 * in each process, since a build folder is full of absolute paths.
 */
export function toolSafePath(folder: string, places = placesForLinks()): string {
  if (PLAIN.test(folder)) return folder;
  const name = createHash('sha256').update(folder).digest('hex').slice(0, 12);
  const problems: string[] = [];
  for (const place of places.filter((path) => PLAIN.test(path))) {
    const link = join(place, `vklab-links-${process.getuid?.() ?? 'all'}`, name);
    try {
      makeLink(link, folder);
      keepRenewing(link, folder);
      return link;
    } catch (error) {
      problems.push(messageOf(error));
    }
  }
  // Not every file system of Windows has links, and its agents mostly run what others have built.
  if (process.platform === 'win32') return folder;
  throw new InputError(
    `Build tools can't take the characters in ${folder}, and vklab could not make a link to it` +
      ` (${problems.join('; ')}). Use a path with only letters, digits, dots and dashes.`,
  );
}

function placesForLinks(): string[] {
  const { ProgramData = 'C:\\ProgramData' } = process.env;
  return process.platform === 'win32' ? [tmpdir(), ProgramData] : ['/var/tmp', '/tmp', tmpdir()];
}

function makeLink(link: string, folder: string): void {
  const links = dirname(link);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  mkdirSync(links, { recursive: true, mode: 0o700 });
  const entry = lstatSync(links);
  // Whoever could change a link would choose what this user builds and runs.
  const isShared = process.getuid && (entry.uid !== process.getuid() || entry.mode & 0o022);
  if (!entry.isDirectory() || isShared) throw new Error(`${links} is not this user's alone`);
  if (existsSync(link)) return;
  const others = readdirSync(links).map((name) => join(links, name));
  for (const dangling of others.filter((path) => !existsSync(path)))
    rmSync(dangling, { force: true });
  try {
    // Windows lets any user make a junction, and other systems make a symbolic link.
    symlinkSync(folder, link, 'junction');
  } catch (error) {
    // Another process was quicker.
    if (!existsSync(link)) throw error;
  }
}

function keepRenewing(link: string, folder: string): void {
  if (renewed.has(link)) return;
  renewed.add(link);
  const renew = (): void => {
    try {
      makeLink(link, folder);
      lutimesSync(link, new Date(), new Date());
    } catch {
      // Whatever uses the link next will say what is wrong.
    }
  };
  renew();
  setInterval(renew, RENEW_MS).unref();
}
