import stripAnsi from 'strip-ansi';
import { MAX_LINE_LENGTH } from '../line-splitter.ts';

/** Colour codes whose escape character was lost or spelled out on the way into a bug report. */
const PASTED_COLOUR = /(?:\^\[|␛|\uFFFD|#033|\\033|\\x1b|\\u001b)?\[\d{1,2}(?:;\d{1,3}){0,4}m/g;

/** Control characters but the tab, and invisible ones such as the BOM and direction marks. */
const UNPRINTABLE = /(?!\t)[\p{Cc}\p{Cf}]/gu;
const BEYOND_PLAIN_TEXT = /[^\t -~]/;

const TIME = /\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?/.source;
const DATE = /(?:\d{4}[-/])?\d\d[-/]\d\d/.source;
const JOURNAL_SOURCE = /(?: \S{1,64} (?:kernel|[\w.@-]{1,64}\[\d+\]):)?/.source;

/** What loggers put before a program's own line. They stack. */
const PREFIXES = [
  // logcat, before its tag
  `(?:${DATE} ${TIME}|\\d{10}\\.\\d{3})(?: {1,6}\\d{1,7}){2,3} [VDIWEF]`,
  // GitHub Actions, Docker and the journal; `gh run view --log` adds the job and the step
  `(?:[^\\t]{1,100}\\t[^\\t]{1,100}\\t)?${DATE}[T ]${TIME}${JOURNAL_SOURCE}`,
  // syslog, with the month in any language
  `[^\\s\\d]{3,5} {1,2}\\d{1,2} ${TIME}${JOURNAL_SOURCE}`,
  // dmesg, process ids and clocks
  `\\[ {0,9}\\+?[TC]?\\d[\\d.]{0,20}\\]|\\[(?:[\\w ,./-]{0,24}[ T])?${TIME}(?: \\d{4})?\\]|${TIME}`,
  // llama.cpp's clock and level
  '\\d{1,6}\\.\\d\\d\\.\\d{3}\\.\\d{3}(?: [DIWE])?',
  // seconds since the start, and CTest's test number
  '\\d{1,10}\\.\\d{1,9}(?=\\t|$)|\\d{1,4}:',
  // Docker Compose, and a service's name before a date
  '[\\w.-]{1,64}[-_]\\d {1,32}\\||\\[[\\w.-]{1,64}\\](?= \\d{4}-)',
];
const PREFIX = new RegExp(`^(?:(?:${PREFIXES.join('|')})(?:[ \\t]|$)){1,6}`);

/** The line as its program wrote it: no colour, control characters or logger's prefix. */
export function cleanLine(raw: string): string {
  let line = stripAnsi(raw.slice(0, MAX_LINE_LENGTH));
  if (BEYOND_PLAIN_TEXT.test(line)) {
    line = line.replace(UNPRINTABLE, '').replaceAll('\u00A0', ' ');
  }
  return line.replace(PASTED_COLOUR, '').replace(PREFIX, '').trimEnd();
}

const STRING = /"(?:[^"\\]|\\.)*"?/.source;

/** A model's prompts and replies. They may mention any failure, so rules must not match them. */
const MODEL_TEXT = new RegExp(
  [
    // Requests and replies, in JSON and in ollama's key=value pairs
    `"(?:(?:reasoning_)?content|prompt|text|input|response|thinking|arguments)": ?${STRING}`,
    `\\b(?:prompt|content)=${STRING}`,
    // The prompt as llama.cpp and stable-diffusion.cpp echo it, and whisper.cpp's transcript
    '^(?:main: |\\s*)prompt: .*',
    '^\\[[\\d:.]{12} --> [\\d:.]{12}\\].*',
  ].join('|'),
  'g',
);

export function withoutModelText(line: string): string {
  return line.replace(MODEL_TEXT, '');
}
