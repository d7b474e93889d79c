import { detached } from '../line-splitter.ts';
import type { FailureKind } from './finding.ts';
import type { DiagnosisRule, LogSignature } from './rule.ts';

const MAX_QUOTE_LENGTH = 500;
const QUOTES_OF_ROOT = 16;
const QUOTES_OF_OTHERS = 3;

export interface QuotedLine {
  number: number;
  text: string;
}

/** Where a log first matched a signature. */
export interface SignatureMatch {
  line: number;
  /** The backend that the line was about, such as `Vulkan1`. */
  backend: string | null;
  quotes: QuotedLine[];
}

export type SignatureMatches = Map<LogSignature, SignatureMatch>;

export type RuleMatch = SignatureMatch & { rule: DiagnosisRule };

/** Keeps the first few different lines, so that a flood costs nothing. */
export function addQuote({ quotes }: SignatureMatch, number: number, line: string): void {
  if (quotes.length >= QUOTES_OF_ROOT) return;
  const text = line.length > MAX_QUOTE_LENGTH ? `${line.slice(0, MAX_QUOTE_LENGTH)}…` : line;
  if (quotes.every((quote) => quote.text !== text)) quotes.push({ number, text: detached(text) });
}

/** Both sets as one, changing neither. */
export function mergeMatches(some: SignatureMatches, others: SignatureMatches): SignatureMatches {
  const merged = new Map(some);
  for (const [signature, other] of others) {
    const one = some.get(signature);
    merged.set(signature, one ? join(one, other) : other);
  }
  return merged;
}

function join(one: SignatureMatch, other: SignatureMatch): SignatureMatch {
  const [first, second] = one.line <= other.line ? [one, other] : [other, one];
  const joined = { ...first, backend: first.backend ?? second.backend, quotes: [...first.quotes] };
  for (const { number, text } of second.quotes) addQuote(joined, number, text);
  return joined;
}

/** The rules that hold in a log, with the root cause first. `rules` is in order of rank. */
export function rankRules(rules: DiagnosisRule[], matches: SignatureMatches): RuleMatch[] {
  const ranked: RuleMatch[] = [];
  for (const rule of rules) {
    const match = matches.get(rule);
    if (!match || !counts(rule, match, matches)) continue;
    if (rule.vague && ranked.some((each) => each.rule.kind !== rule.kind)) continue;
    const [root] = ranked;
    const isCause = root && rule.causes?.includes(root.rule.kind) && match.line < root.line;
    if (isCause) ranked.unshift({ ...match, rule });
    else ranked.push({ ...match, rule });
  }
  return ranked;
}

function counts(rule: DiagnosisRule, { line }: SignatureMatch, matches: SignatureMatches): boolean {
  const firstLineOf = (signature?: LogSignature): number =>
    (signature && matches.get(signature)?.line) ?? Infinity;
  if (rule.needs && !matches.has(rule.needs)) return false;
  return firstLineOf(rule.unless) === Infinity && line <= firstLineOf(rule.unlessAfter);
}

/** Many lines for the root cause and a few for each other kind, in the log's order. */
export function quoteMatches(ranked: RuleMatch[]): string[] {
  const chosen = new Map<number, string>();
  const used = new Map<FailureKind, number>();
  for (const { rule, quotes } of ranked) {
    const allowed = rule.kind === ranked[0]?.rule.kind ? QUOTES_OF_ROOT : QUOTES_OF_OTHERS;
    const taken = used.get(rule.kind) ?? 0;
    const fresh = quotes.filter(({ number }) => !chosen.has(number)).slice(0, allowed - taken);
    for (const { number, text } of fresh) chosen.set(number, text);
    used.set(rule.kind, taken + fresh.length);
  }
  return [...chosen].sort(([a], [b]) => a - b).map(([, text]) => text);
}
