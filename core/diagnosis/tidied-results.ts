/** A case's name, perhaps with spaces put in. */
const NAME = /\b([A-Z][A-Z\d_]+) ?\((\w+=[^=()][^()]{0,512})\)/g;

const FAILED_WORD = /\bFAIL(ED|S)?\b|\)\W{1,8}[Ff]ail(ed|s)?\W{0,4}$/;

/** A search for failures, or a count of none. */
export const NO_FAILURE = /\bgrep\b|\bfindstr\b|(?<![\w=.])(0|no) FAIL|FAIL\w{0,2}[:=] ?0(?![.\d])/;

/** The failed case of a line that someone reworded for a report, as in `| ADD(n=1) | FAIL |`. */
export function readTidiedFailure(line: string): string | null {
  if (!FAILED_WORD.test(line) || NO_FAILURE.test(line)) return null;
  const [name, another] = line.matchAll(NAME);
  return name && !another ? `${name[1]}(${name[2]?.replaceAll(', ', ',')})` : null;
}
