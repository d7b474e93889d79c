/** The user can mend this. The message names the cause, and is shown without a stack trace. */
export class InputError extends Error {}

/** The lab or this machine let the work down. It is never blamed on the change under test. */
export class LabError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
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
