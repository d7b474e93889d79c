// Readers for single lines of `test-backend-ops`' console output, with colour codes removed. Those
// that search don't anchor to the line's start, where diagnostics and timestamps may stand.

export interface Result {
  name: string;
  /** Null when the line ends after the name: 0.17 and 0.24 flush before the verdict. */
  verdict: 'passed' | 'failed' | 'unsupported' | 'supported' | null;
  /** What else the line holds, such as `[SCALE] ERR = 0.5 > 0.0000001`. */
  remarks: string;
}

const NAME = /(?<!\w)[A-Z]\w*\([^()]*\)/.source;
const RESULT = new RegExp(`(${NAME}):(?= |$)`);
const LISTED_FAILURE = new RegExp(`(?:^|\\s)(${NAME})\\s*$`);

const VERDICTS = [
  ['unsupported', /not supported( \[[^\]]*\])?/i],
  ['supported', /\bSUPPORTED\b/],
  ['passed', /\bOK\s*$/],
  ['failed', /\bFAIL\s*$/],
] as const;

export function readResult(line: string): Result | null {
  const match = line.includes('):') ? RESULT.exec(line) : null;
  if (!match?.[1]) return null;
  const before = line.slice(0, match.index);
  const after = line.slice(match.index + match[0].length);
  // A line that lost its end runs on into the next case's, whose verdict is not this one's.
  const own = after.includes('):') ? '' : after;
  const [verdict, words] = VERDICTS.find(([, pattern]) => pattern.test(own)) ?? [null, ''];
  const remarks = `${before.trim()} ${after.replace(words, '').trim()}`.trim();
  return { name: match[1], verdict, remarks };
}

/** Why a case failed, which is printed before its line: `[ADD] ERR = …`, `sentinel mismatch: …`. */
export const COMPLAINT = /\[[A-Z][A-Z\d_]*\] \S|sentinel mismatch/;

const PLAIN_RESULT = /^ *[A-Z]\w*\([^()]*\): (?:OK|not supported \[[\w, ]+\])$/;

/** The whole line says that a case passed or is not supported, as nearly all of a log's do. */
export const isPlainResult = (line: string): boolean => PLAIN_RESULT.test(line);

export const FAILING_LIST = /Failing tests:\s*$/;

/** An entry of the list that follows `Failing tests:`. */
export function readListedFailure(line: string): string | null {
  return LISTED_FAILURE.exec(line)?.[1] ?? null;
}

/** The last thing that the program prints before it exits. */
export const CLOSING = /(?<!\d)(\d+)\/(\d+) backends passed/;

/** The name that `-b` knows a device by, from the line that opens its section. */
export function readBackend(line: string): string | null {
  return /Backend \d+\/\d+: (\S+)/.exec(line)?.[1] ?? null;
}

export function readDescription(line: string): string | null {
  return /Device description: (.+)/.exec(line)?.[1]?.trim() ?? null;
}

export interface Banner {
  /** The N of `VulkanN`. */
  index: number;
  name: string;
  driver: string | null;
  /** Such as `warp size` and `matrix cores`. */
  traits: Record<string, string>;
}

export function readBanner(line: string): Banner | null {
  const match = /ggml_vulkan: (\d+) = ([^|]+)(\|.*)?/.exec(line);
  if (!match?.[2]) return null;
  // Names hold parentheses too: the driver's is the last pair.
  const title = match[2].trim();
  const open = title.endsWith(')') ? title.lastIndexOf(' (') : -1;
  const traits = (match[3] ?? '').split('|').flatMap((field) => {
    const [key, value] = field.split(':').map((part) => part.trim());
    return key && value ? [[key, value]] : [];
  });
  return {
    index: Number(match[1]),
    name: open < 0 ? title : title.slice(0, open),
    driver: open < 0 ? null : title.slice(open + 2, -1),
    traits: Object.fromEntries(traits),
  };
}

export function isSoftwareName(device: string): boolean {
  return /llvmpipe|lavapipe|swiftshader|basic render driver/i.test(device);
}

/** ggml's backends that compute on the CPU. */
export const NOT_A_GPU = /^(CPU|BLAS)$/;
