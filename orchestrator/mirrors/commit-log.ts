import type { Node } from '../../core/history/bisection/graph.ts';

const MAX_TEXT_LENGTH = 256;

/** No path starts with a slash, so that marks a commit among the files of the one before. */
export const LOG_FORMAT = ['-z', '--format=/%H %T %P%n%an%n%s'];

/** Reads what `git log` prints in that format, with or without the names of files. */
export function readLog(output: string): Node[] {
  const commits: Node[] = [];
  for (const entry of output.split('\0')) {
    if (entry.startsWith('/')) commits.push(readCommit(entry.slice(1)));
    else if (entry !== '') commits.at(-1)?.files.push(entry.replace(/^\n/, ''));
  }
  return commits;
}

function readCommit(entry: string): Node {
  const [ids = '', author = '', subject = ''] = entry.split('\n');
  const [id = '', tree = '', ...parents] = ids.trim().split(' ');
  return {
    id,
    tree,
    parents,
    subject: subject.slice(0, MAX_TEXT_LENGTH),
    author: author.slice(0, MAX_TEXT_LENGTH),
    files: [],
  };
}
