// Readers for single lines of `test-backend-ops`' console output, with colour codes removed. Those
// that search don't anchor to the line's start, where diagnostics and timestamps may stand.

export interface ResultLine {
  name: string;
  /** Null when the line ends after the name: 0.17 and 0.24 flush before the verdict. */
  verdict: 'passed' | 'failed' | 'unsupported' | 'supported' | null;
  /** What else the line holds, such as `[SCALE] ERR = 0.5 > 0.0000001`. */
  remarks: string;
}

/** A name of the usual kind, which can be found anywhere in a line. */
const NAME = /(?<!\w)[A-Za-z]\w*\((?:[^()]|\([^()]*\))*\)/.source;
const RESULT = new RegExp(`(${NAME}):(?= |$)`);
const LISTED_FAILURE = new RegExp(`(?:^|\\s)(${NAME})\\s*$`);

/** A name can hold any character. It is then known by what the program prints on both its sides. */
const NAME_START = /(?<= {2})[^\s(]{1,128}(?: \w{1,64}){0,3}\(/g;
const NAME_END =
  /\):(?= +(?:OK|FAIL|(?:NOT )?SUPPORTED|not supported(?: \[[^\]]*\])?|\d+ runs - [^()]*)\s*$| ?$)/;

/** The last name in text that ends with it. Any before it lost the end of their line. */
function nameEnding(text: string): { name: string; index: number } | null {
  const index = [...text.matchAll(NAME_START)].at(-1)?.index;
  return index === undefined ? null : { name: text.slice(index), index };
}

function findName(line: string): { name: string; index: number } | null {
  if (!line.includes('):')) return null;
  const end = NAME_END.exec(line);
  const framed = end && nameEnding(line.slice(0, end.index + 1));
  if (framed) return framed;
  const match = RESULT.exec(line);
  // Messages name functions in this way too, as in `what(): …`.
  return match?.[1] && /^[A-Z]|=/.test(match[1]) ? { name: match[1], index: match.index } : null;
}

const VERDICTS = [
  ['unsupported', /not supported( \[[^\]]*\])?/i],
  ['supported', /\bSUPPORTED\b/],
  ['passed', /\bOK\s*$/],
  ['failed', /\bFAIL\s*$/],
] as const;

/** Nearly every line of a listing, which the general way reads several times slower. */
const LISTED = /^ {2}([A-Z]\w{0,127}\([^()]*\)): not supported \[[\w, ]+\] ?$/;

export function readResult(line: string): ResultLine | null {
  const listed = LISTED.exec(line)?.[1];
  if (listed) return { name: listed, verdict: 'unsupported', remarks: '' };
  const found = findName(line);
  if (!found) return null;
  const { name, index } = found;
  const before = line.slice(0, index);
  const after = line.slice(index + name.length + 1);
  // A line that lost its end runs on into the next case's, whose verdict is not this one's.
  const own = after.includes('):') ? '' : after;
  const [verdict, words] = VERDICTS.find(([, pattern]) => pattern.test(own)) ?? [null, ''];
  const remarks = `${before.trim()} ${after.replace(words, '').trim()}`.trim();
  return { name, verdict, remarks };
}

/** The line ends as a result does, whether or not a name can be read in it. */
export const VERDICT_AT_END = /: (?:OK|FAIL|(?:NOT )?SUPPORTED|not supported(?: \[[^\]]*\])?)\s*$/;

/** The line begins as a result does. */
export const NAME_AT_START = /^ {2}[^\s(]{1,128}\(/;

/** Why a case failed, which is printed before its line: `[ADD] ERR = …`, `sentinel mismatch: …`. */
export const COMPLAINT = /\[[A-Z][A-Z\d_]*\] \S|sentinel mismatch/;

const PLAIN_RESULT = /^ *[A-Z]\w*\([^()]*\): (?:OK|not supported \[[\w, ]+\])$/;

/** The whole line says that a case passed or is not supported, as nearly all of a log's do. */
export const isPlainResult = (line: string): boolean => PLAIN_RESULT.test(line);

export const FAILING_LIST = /Failing tests:\s*$/;

/** An entry of the list that follows `Failing tests:`. */
export function readListedFailure(line: string): string | null {
  const text = line.trimEnd();
  if (!text.endsWith(')')) return null;
  return nameEnding(text)?.name ?? LISTED_FAILURE.exec(text)?.[1] ?? null;
}

/** How many cases the program says that it computed on one device. */
export interface TestTotals {
  passed: number;
  failed: number;
}

export function readTotals(line: string): TestTotals | null {
  const match = /(?<!\d)(\d+)\/(\d+) tests passed/.exec(line);
  return match && { passed: Number(match[1]), failed: Number(match[2]) - Number(match[1]) };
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
