import { opOf } from '../../../cases/case.ts';
import { isFailure } from '../../../cases/outcome.ts';
import { buildLines } from '../../../engine/judge/repro-commands.ts';
import type { Ledger } from '../../../engine/ledger/ledger.ts';
import type { RebuildSteps } from '../../../engine/suite.ts';
import { checkCase, conditionsOf } from '../../../graphs/cases.ts';
import { reproducerOf } from '../../../graphs/reproducer.ts';
import { type Explanation, explanationOf } from '../../../protocol/result.ts';
import { shellLine } from '../../../shell.ts';
import { listed } from '../../../text-format.ts';
import { describeSetting, splitCase, variablesFor } from '../device-settings.ts';

type JudgedCase = Pick<Explanation, 'change' | 'base' | 'head'> & { name: string };

export interface ExplanationContext {
  ledger: Ledger;
  /** The cases than which nothing simpler fails. */
  smallest: Set<string>;
  rebuild?: RebuildSteps;
}

/** Each case stands for one bug, so each has an explanation of its own. */
export function explainGraph(
  { name, change, base, head }: JudgedCase,
  { ledger, smallest, rebuild }: ExplanationContext,
): Explanation {
  const { finding, outcome } = ledger.head.historyOf(ledger.head.catalogue.idOf(name) ?? -1);
  // A simpler form of a failure that comes and goes may only have been lucky.
  const isSmallest = smallest.has(name) && head?.failures === head?.runs;
  const title = `\`${name}\`${isSmallest ? conditionsIn(name) : ''}`;
  const toRepeat = isFailure(outcome) && {
    command: commandFor(name, ledger, rebuild),
    reproducer: reproducerFor(name),
  };
  return explanationOf({ change, title, cases: [name], base, head, finding, ...toRepeat });
}

function conditionsIn(name: string): string {
  const { graph, setting } = splitCase(name);
  const conditions = [...conditionsOf(graph), ...(setting ? [describeSetting(setting)] : [])];
  if (conditions.length === 0) return `: even the simplest \`${opOf(name)}\``;
  return `: only when ${listed(conditions)}`;
}

function reproducerFor(name: string): string {
  const { graph, setting } = splitCase(name);
  const variables = Object.entries(variablesFor(setting)).map(([key, value]) => `${key}=${value}`);
  const remarks = [
    ...(setting ? [`// It fails only when ${describeSetting(setting)}.\n`] : []),
    ...(variables.length > 0 ? [`// Run it with ${variables.join(' ')}\n`] : []),
  ];
  return remarks.join('') + reproducerOf(checkCase(graph));
}

function commandFor(name: string, { head }: Ledger, rebuild?: RebuildSteps): string | null {
  if (!head.program) return null;
  const { os, env, twin, backend, file } = head.program;
  const flags = [
    ...Object.entries({ '--twin': twin, '--device': backend, '-o': name }),
    ...Object.entries(env).map(([key, value]) => ['--env', `${key}=${value}`] as const),
  ];
  const args = flags.flatMap(([flag, value]) => (value ? [flag, value] : []));
  const command = { env: {}, file: 'vklab', args: ['fuzz', rebuild?.file ?? file, ...args] };
  return [...(rebuild ? buildLines(rebuild, os) : []), shellLine(command, os)].join('\n');
}
