import { isFailure } from '../cases/outcome.ts';
import { groupBy } from '../group-by.ts';
import { describeWrongElements } from '../harness/wrong-elements.ts';
import type { Change, Explanation, SideRecord } from '../protocol/result.ts';
import { count, grouped, listed } from '../text-format.ts';
import { explainVariables } from './command-variables.ts';
import { type Block, code, heading, list, paragraph, strong } from './document.ts';

const HEADINGS: Record<Change, string> = {
  regressed: 'Regressed',
  'lost-support': 'Lost support',
  weakened: 'Weakened tests',
  unconfirmed: 'Failed, with too few reruns to say why',
  exposed: 'Exposed by new tests (not blocking)',
  loosened: "Passes only with head's tests (not blocking)",
  flaky: 'Flaky (not blocking)',
  'pre-existing': 'Fails on base too',
  fixed: 'Fixed',
  'gained-support': 'Gained support',
  added: 'Added',
  removed: 'Removed',
};

/** These are told in full. The others get a line each. */
const ACTIONABLE = new Set<Change | null>([
  null,
  'regressed',
  'lost-support',
  'weakened',
  'unconfirmed',
  'exposed',
]);

export const isActionable = (change: Change | null): boolean => ACTIONABLE.has(change);

const MAX_GROUPS = 12;
const MAX_NAMES = 16;
const MAX_LINES = 12;

export function explanationBlocks(explanations: Explanation[]): Block[] {
  const told = new Set<string>();
  return [...groupBy(explanations, ({ change }) => change)].flatMap(([change, groups]) => {
    const shown = groups.slice(0, MAX_GROUPS);
    const items = shown.map((it) => (isActionable(change) ? inFull(it, told) : inBrief(it)));
    const hidden = groups.slice(MAX_GROUPS).flatMap(({ cases }) => cases).length;
    if (hidden > 0)
      items.push([paragraph(`${count(hidden, 'more case')}, all in the JSON report`)]);
    return [heading(3, change ? HEADINGS[change] : 'Failures'), ...list(items)];
  });
}

function inBrief(explanation: Explanation): Block[] {
  const { change, title, finding, cases, head } = explanation;
  const cause = finding && head ? ` (${finding.kind})` : '';
  const isBuild = cases.length === 0 && head === null;
  return [
    paragraph(`${title}${cause}. ${sides(explanation)}`.trim()),
    ...(change === 'added' ? [code(abridged(cases, MAX_NAMES))] : []),
    ...(finding && isBuild ? [code(finding.lines.slice(0, MAX_LINES))] : []),
  ];
}

/** What one group has said of advice or of building is not said again for the next. */
function inFull(explanation: Explanation, told: Set<string>): Block[] {
  const { title, finding, cases, cures, command, replay } = explanation;
  const fresh = (lines: string[]): string[] =>
    lines.filter((line) => !told.has(line) && told.add(line));
  const blocks: Block[] = [paragraph(strong(title))];
  if (cases.length > 1) blocks.push(code(abridged(cases, MAX_NAMES)));
  const seen = [sides(explanation), finding?.summary].filter(Boolean).join(' ');
  if (seen) blocks.push(paragraph(seen));
  if (finding?.lines.length) blocks.push(code(abridged(finding.lines, MAX_LINES)));
  if (replay?.wrong) blocks.push(paragraph(describeWrongElements(replay.wrong)));
  if (cures) blocks.push(paragraph(describeCures(explanation)));
  const advice = fresh(adviceOf(explanation));
  if (advice.length > 0) blocks.push(paragraph(`Try: ${advice.join(' ')}`));
  if (command) {
    const lines = command.split('\n');
    const steps = [...fresh(lines.slice(0, -1)), ...lines.slice(-1)];
    blocks.push(paragraph('To reproduce:'), code(steps, 'sh'));
    blocks.push(...fresh(explainVariables(command)).map((sentence) => paragraph(sentence)));
  }
  if (replay?.command) blocks.push(paragraph('On the same inputs:'), code([replay.command], 'sh'));
  return [...blocks, ...reproducerBlocks(explanation, told)];
}

/** A reproducer takes a page, so a report prints only its first, and a terminal none. */
function reproducerBlocks({ reproducer }: Explanation, told: Set<string>): Block[] {
  const lead = 'Or with a C program that needs only ggml.';
  if (!reproducer || told.has(lead)) return [];
  told.add(lead);
  const inTerminal = 'To print it, add --markdown. After a run, "vklab show --markdown" does too.';
  return [
    paragraph(`${lead} With \`--json\`, each failure has its own as \`reproducer\`.`),
    { ...code([reproducer.trimEnd()], 'c'), data: { inTerminal } },
  ];
}

/** The general advice is to run the case alone and try the switches, which may have been done. */
export function adviceOf({ finding, cures }: Pick<Explanation, 'finding' | 'cures'>): string[] {
  const isDone = (step: string): boolean =>
    cures !== null && (finding?.kind === 'wrong-result' || step.includes('GGML_VK_DISABLE'));
  return finding?.advice.filter((step) => !isDone(step)) ?? [];
}

function abridged(lines: string[], most: number): string[] {
  if (lines.length <= most) return lines;
  return [...lines.slice(0, most - 1), `… and ${grouped(lines.length - most + 1)} more`];
}

export function describeCures({ cures, untried }: Pick<Explanation, 'cures' | 'untried'>): string {
  const quoted = (setting: string): string => `\`${setting}\``;
  const anyOf = (settings: string[]): string => listed(settings.map(quoted), 'or');
  if (cures?.length) return `It passes with ${anyOf(cures)}.`;
  if (untried?.length) return `It cannot run with ${anyOf(untried)}. No other switch cures it.`;
  return 'Switching off fusion, async, coopmat, integer dot or fp16 does not cure it.';
}

export function sides(explanation: Pick<Explanation, 'head' | 'base' | 'change'>): string {
  const { head, base, change } = explanation;
  if (!head) return '';
  if (base) return `Head ${describeRecord(head)}; base ${describeRecord(base)}.`;
  if (change === 'regressed' || change === 'exposed') {
    return `Head ${describeRecord(head)}; base has no such case.`;
  }
  return `It ${describeRecord(head)}.`;
}

function describeRecord({ outcome, failures, runs }: SideRecord): string {
  if (outcome === 'unsupported') return 'does not support it';
  if (runs === 0) return 'did not run it';
  if (!isFailure(outcome) || failures === 0) return `passed ${runs} of ${count(runs, 'run')}`;
  return `${outcome} in ${failures} of ${count(runs, 'run')}`;
}
