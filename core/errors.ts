/** The user can mend this. The message names the cause, and is shown without a stack trace. */
export class InputError extends Error {}

/** The lab or this machine let the work down. It is never blamed on the change under test. */
export class LabError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

const FILE_PROBLEMS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  ENOTDIR: 'a part of its path is not a folder',
  EEXIST: 'a file is in the way',
  EACCES: 'permission is denied',
  EPERM: 'permission is denied',
  EROFS: 'the disk is read-only',
  ELOOP: 'its links go round in a circle',
  ENAMETOOLONG: 'its name is too long',
};

/** Why a path that the user named can't be used, for a message that names the path itself. */
export function fileProblemOf(error: unknown): string {
  const code = error instanceof Error && 'code' in error ? String(error.code) : '';
  return FILE_PROBLEMS[code] ?? messageOf(error);
}

export function isDiskFull(error: unknown): boolean {
  return error instanceof Error && 'code' in error && /^(ENOSPC|EDQUOT)$/.test(String(error.code));
}

const DISK_FULL = /\b(ENOSPC|EDQUOT)\b|No space left on device|Disk quota exceeded/;

/** The line of a message that tells of a full disk, in Node's words or in git's or PostgreSQL's. */
export function diskFullLineOf(error: unknown): string | undefined {
  return messageOf(error)
    .split('\n')
    .find((line) => DISK_FULL.test(line));
}
