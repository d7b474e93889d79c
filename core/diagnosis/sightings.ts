import { detached } from '../lines.ts';
import type { Kind } from './finding.ts';
import type { Rule, Sign } from './rule.ts';

const MAX_QUOTE_LENGTH = 500;
const QUOTES_OF_ROOT = 16;
const QUOTES_OF_OTHERS = 3;

export interface Quote {
  number: number;
  text: string;
}

/** Where a log first showed a sign. */
export interface Sighting {
  line: number;
  /** The backend that the sign was about, such as `Vulkan1`. */
  backend: string | null;
  quotes: Quote[];
}

export type Sightings = Map<Sign, Sighting>;

export type Proof = Sighting & { rule: Rule };

/** Keeps the first few different lines, so that a flood costs nothing. */
export function addQuote({ quotes }: Sighting, number: number, line: string): void {
  if (quotes.length >= QUOTES_OF_ROOT) return;
  const text = line.length > MAX_QUOTE_LENGTH ? `${line.slice(0, MAX_QUOTE_LENGTH)}…` : line;
  if (quotes.every((quote) => quote.text !== text)) quotes.push({ number, text: detached(text) });
}

/** Both sets as one, changing neither. */
export function merge(some: Sightings, others: Sightings): Sightings {
  const merged = new Map(some);
  for (const [sign, other] of others) {
    const one = some.get(sign);
    merged.set(sign, one ? join(one, other) : other);
  }
  return merged;
}

function join(one: Sighting, other: Sighting): Sighting {
  const [first, second] = one.line <= other.line ? [one, other] : [other, one];
  const joined = { ...first, backend: first.backend ?? second.backend, quotes: [...first.quotes] };
  for (const { number, text } of second.quotes) addQuote(joined, number, text);
  return joined;
}

/** The rules that hold in a log, with the root cause first. `rules` is in order of rank. */
export function weigh(rules: Rule[], sightings: Sightings): Proof[] {
  const proofs: Proof[] = [];
  for (const rule of rules) {
    const sighting = sightings.get(rule);
    if (!sighting || !counts(rule, sighting, sightings)) continue;
    if (rule.vague && proofs.some((proof) => proof.rule.kind !== rule.kind)) continue;
    const [root] = proofs;
    const isCause = root && rule.causes?.includes(root.rule.kind) && sighting.line < root.line;
    if (isCause) proofs.unshift({ ...sighting, rule });
    else proofs.push({ ...sighting, rule });
  }
  return proofs;
}

function counts(rule: Rule, { line }: Sighting, sightings: Sightings): boolean {
  const firstLineOf = (sign?: Sign): number => (sign && sightings.get(sign)?.line) ?? Infinity;
  if (rule.needs && !sightings.has(rule.needs)) return false;
  return firstLineOf(rule.unless) === Infinity && line <= firstLineOf(rule.unlessAfter);
}

/** Many lines for the root cause and a few for each other kind, in the log's order. */
export function quoteProofs(proofs: Proof[]): string[] {
  const chosen = new Map<number, string>();
  const used = new Map<Kind, number>();
  for (const { rule, quotes } of proofs) {
    const allowed = rule.kind === proofs[0]?.rule.kind ? QUOTES_OF_ROOT : QUOTES_OF_OTHERS;
    const taken = used.get(rule.kind) ?? 0;
    const fresh = quotes.filter(({ number }) => !chosen.has(number)).slice(0, allowed - taken);
    for (const { number, text } of fresh) chosen.set(number, text);
    used.set(rule.kind, taken + fresh.length);
  }
  return [...chosen].sort(([a], [b]) => a - b).map(([, text]) => text);
}
