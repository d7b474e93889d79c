import type { DiagnosisRule, LogSignature } from '../rule.ts';
import { MODEL_ADVICE } from './wrong-result.ts';

/** ollama ends a reply after 30 repeats of a token. */
const RUN = /(\S)\1{29,}/gu;

/** Wider than any ruler or progress bar. */
const ENDLESS_RUN = 250;

/** What rulers, progress bars, padding and encoded data repeat in healthy logs. */
const FILLER = /[-=_.*#~^+|<>/\\:0fFAxX\p{So}]/u;

/** These also frame warnings. */
const FRAMING = /[!@]/;

/** What may follow a model's last token on its line. */
const END_OF_REPLY = / ?(\[end of text\]|\^C)$/;

const REPLY_IN_JSON = /"(?:(?:reasoning_)?content|text|response|thinking)": ?"((?:[^"\\]|\\.)*)/g;
const CHAT_PROMPT = /^(>>>|>) \p{L}/u;

/** Four words or more, but no step that announces itself, as "Loading the model" does. */
const SENTENCE = /^(?!\w+ing )(?:[\p{L}\d'’,.!?]+ ){3,}[\p{L}\d'’,.!?]+ ?$/u;

/** Both are tried at the end of the text alone, which keeps them cheap. */
const REPEATED_TOKEN = /(?<=\1{15}(.{2,16}?))/y;
const SYMBOLS = /(?<=([!-/:-@[-`{-~]{40}))/y;

/** A token of text, and not of numbers, bytes or a list. */
const WORD = /^[^,]*[g-wyz\p{Script=Han}\p{Script=Hangul}][^,]*$/iu;

const GARBLED: DiagnosisRule = {
  kind: 'wrong-result',
  summary: "The model's output decays into repeats, which is how NaN in its logits shows.",
  advice: MODEL_ADVICE,
  patterns: [],
  vague: true,
};

const FRAMED_WARNING: LogSignature = {
  patterns: [/warning/i, /error/i, /attention/i, /caution/i, /note/i],
  within: /^\s*[!@].*[!@]$/,
};

const GARBLED_OR_FRAME: DiagnosisRule = { ...GARBLED, unless: FRAMED_WARNING };

/** They have no fixed text by which to look them up, so `garbledOutputIn` finds them. */
export const GARBLED_OUTPUT_RULES = [GARBLED, GARBLED_OR_FRAME];

export function garbledOutputIn(line: string, previous: string): DiagnosisRule | null {
  const text = line.replace(END_OF_REPLY, '');
  if (isGarbled(text, CHAT_PROMPT.test(previous))) return GARBLED;
  if (repliesIn(line).some((reply) => isGarbled(reply, true))) return GARBLED;
  return /^([!@])\1{29,}$/.test(text) ? GARBLED_OR_FRAME : null;
}

function repliesIn(line: string): string[] {
  if (!line.includes('":')) return [];
  return [...line.matchAll(REPLY_IN_JSON)].map(([, reply = '']) => reply.replaceAll('\\\\', '\\'));
}

function isGarbled(text: string, isReply: boolean): boolean {
  const hasRun = text.search(RUN) >= 0;
  if (hasRun && [...text.matchAll(RUN)].some((run) => isDecay(run, text, isReply))) return true;
  if (WORD.test(atEnd(REPEATED_TOKEN, text))) return true;
  const symbols = atEnd(SYMBOLS, text);
  return /[!@$%&?]/.test(symbols) && new Set(symbols).size > 3;
}

function isDecay(match: RegExpExecArray, text: string, isReply: boolean): boolean {
  const [run, symbol = ''] = match;
  const before = text.slice(0, match.index);
  if (FRAMING.test(symbol)) return isReply || !text.trimStart().startsWith(symbol);
  if (!FILLER.test(symbol)) return true;
  if (match.index + run.length < text.length) return false;
  if (isReply) return true;
  // Dots show progress for as long as the work lasts.
  if (symbol === '.') return false;
  return SENTENCE.test(before) || (run.length >= ENDLESS_RUN && !/\w/.test(symbol));
}

function atEnd(pattern: RegExp, text: string): string {
  pattern.lastIndex = text.length;
  return pattern.exec(text)?.[1] ?? '';
}
