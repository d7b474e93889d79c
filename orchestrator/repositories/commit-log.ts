import type { Commit } from '../../core/protocol/commit.ts';

export interface CommitWithFiles extends Commit {
  /** Those that differ from its first parent's. */
  files: string[];
}

const MAX_TEXT_LENGTH = 256;

/** No path starts with a slash, so that marks a commit among the files of the one before. */
export const LOG_FORMAT = ['-z', '--format=/%H %T %ct%n%an%n%s'];

/** Reads what `git log` prints in that format, with or without the names of files. */
export function readLog(output: string): CommitWithFiles[] {
  const commits: CommitWithFiles[] = [];
  for (const entry of output.split('\0')) {
    if (entry.startsWith('/')) commits.push(readCommit(entry.slice(1)));
    else if (entry !== '') commits.at(-1)?.files.push(entry.replace(/^\n/, ''));
  }
  return commits;
}

function readCommit(entry: string): CommitWithFiles {
  const [ids = '', author = '', subject = ''] = entry.split('\n');
  const [sha = '', tree = '', seconds] = ids.split(' ');
  return {
    sha,
    tree,
    subject: subject.slice(0, MAX_TEXT_LENGTH),
    author: author.slice(0, MAX_TEXT_LENGTH),
    date: new Date(Number(seconds) * 1000).toISOString(),
    files: [],
  };
}
