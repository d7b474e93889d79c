import { close, lstatSync, mkdirSync, openSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileProblemOf, InputError } from '../../core/errors.ts';
import { fileWriter, reportWriteFailure } from './write-failures.ts';

export interface OutputFile {
  write(text: string): void;
  close(): void;
}

/**
 * Opens a file before the work begins, so that a wrong path costs no results. Nor does a write
 * that fails: it is reported, and throws nothing.
 */
export function openOutput(path: string, flags: 'w' | 'a' = 'w'): OutputFile {
  try {
    mkdirSync(dirname(path), { recursive: true });
    const file = openSync(path, flags);
    if (flags === 'w') process.once('exit', () => removeIfEmpty(path));
    const onFailure = (error: unknown): void => reportWriteFailure(path, error);
    // A network disk may refuse what was written only when the file is closed.
    const onClosed = (error: Error | null): void => void (error && onFailure(error));
    return { write: fileWriter(file, onFailure), close: () => close(file, onClosed) };
  } catch (error) {
    throw new InputError(`Can't write ${path}: ${fileProblemOf(error)}`);
  }
}

/** A CI step that uploads reports even after a failure would fail on an empty file. */
function removeIfEmpty(path: string): void {
  try {
    const entry = lstatSync(path);
    if (entry.isFile() && entry.size === 0) rmSync(path);
  } catch {
    // It is gone, or lies in a folder that this user may not change.
  }
}
