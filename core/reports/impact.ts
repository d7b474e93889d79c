import { UNSELECTED } from '../engine/ledger/scope.ts';
import type { Impact } from '../protocol/impact.ts';
import type { JobResult } from '../protocol/result.ts';
import type { Job } from '../protocol/run.ts';
import { count, grouped, listed } from '../text-format.ts';
import { deviceLabel } from './device.ts';
import { some } from './shaders.ts';

const MAX_OPS = 3;

const AMONG_SELECTED = 'Among the selected cases, changes';

type Traced = Pick<JobResult, 'impact' | 'leftOut'>;

/** Cases outside `-o` and `-p` are not traced, so nothing is known of them. */
function isOfSelection({ impact, leftOut }: Traced): boolean {
  return impact !== undefined && leftOut.some(({ reason }) => reason === UNSELECTED);
}

/** Such as "96 cases of `MUL_MAT`", or null for none. */
function changedCases({ ops }: Impact): string | null {
  if (ops.length === 0) return null;
  const named = ops.slice(0, ops.length > MAX_OPS + 1 ? MAX_OPS : undefined);
  const others = ops.slice(named.length);
  const parts = named.map(({ op, cases }) => `${count(cases, 'case')} of \`${op}\``);
  const rest = others.reduce((sum, { cases }) => sum + cases, 0);
  return listed(rest > 0 ? [...parts, `${grouped(rest)} of ${others.length} other ops`] : parts);
}

/** What a job's facts say of the change's effect on its GPU. */
export function impactLines(result: Traced): string[] {
  const { impact } = result;
  if (!impact) return [];
  const { ran, untested, dropped } = impact.pipelines;
  const widened =
    impact.wideningReason && ` Any other may be affected too: ${impact.wideningReason}.`;
  const unrun = untested.length > 0 ? ` Untested here: ${some(untested)}.` : '';
  const changed = ran.length + untested.length;
  const [lead, none] = isOfSelection(result) ? [AMONG_SELECTED, 'none'] : ['Changes', 'no case'];
  return [
    `${lead} ${changedCases(impact) ?? none} on this device.${widened ?? ''}`,
    ...(changed > 0
      ? [`Pipelines: ${grouped(changed)} changed, ${grouped(ran.length)} ran.${unrun}`]
      : []),
    ...(dropped.length > 0 ? [`Base dispatches ${some(dropped)}, and head no longer does.`] : []),
  ];
}

/** Such as "Changes 96 cases of `MUL_MAT` on the Adreno 750, and none on the RTX 3090." */
export function impactAcross(jobs: Job[]): string[] {
  const onDevices = jobs.flatMap(({ result }) =>
    result?.impact ? `${changedCases(result.impact) ?? 'none'} on ${deviceLabel(result)}` : [],
  );
  const distinct = [...new Set(onDevices)];
  if (distinct.length < 2 || distinct.every((it) => it.startsWith('none'))) return [];
  const changedFirst = distinct.sort((a, b) => +a.startsWith('none') - +b.startsWith('none'));
  const lead = jobs.some(({ result }) => result && isOfSelection(result))
    ? AMONG_SELECTED
    : 'Changes';
  return [`${lead} ${changedFirst.slice(0, -1).join('; ')}; and ${changedFirst.at(-1)}.`];
}
