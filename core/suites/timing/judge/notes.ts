import { extent, sum } from 'simple-statistics';
import { opOf } from '../../../cases/case.ts';
import { isCaseName } from '../../../cases/selection.ts';
import { leftOutForSkips, UNSELECTED } from '../../../engine/ledger/scope.ts';
import type { JobResult } from '../../../protocol/result.ts';
import type { Timing, TimingSummary } from '../../../protocol/timing.ts';
import { count, listed } from '../../../text-format.ts';
import type { SensorsEvidence } from '../evidence.ts';
import type { SubjectList, TimingLedger } from '../ledger.ts';
import { disturbanceOf } from '../quiet-gpu.ts';
import { shapeProblemOf } from '../shapes.ts';

const MAX_NAMED_OPS = 8;

export function leftOutOf(
  { changed }: TimingLedger,
  subjectList: SubjectList,
  timings: Timing[],
): JobResult['leftOut'] {
  const { subjects, oneSided, unselected, skipped, passedOver } = subjectList;
  const unreached = `beyond the budget${subjectList.rotating.length > 0 ? ', which later nights get to' : ''}`;
  const sampled = changed ? 'whose traces did not change' : 'that the chosen ones stand for';
  return [
    { cases: unselected, reason: UNSELECTED },
    ...leftOutForSkips(skipped),
    { cases: subjects.length + oneSided.length - timings.length, reason: unreached },
    { cases: passedOver, reason: `${sampled}; \`-o\` times all of an op` },
  ].filter(({ cases }) => cases > 0);
}

export function notesOn(
  ledger: TimingLedger,
  timings: Timing[],
  summary: TimingSummary | null,
): string[] {
  const { base, head } = ledger.programs;
  const unpredicted = ledger.modelOps.size - (summary?.predictions.length ?? 0);
  const lacking = head ? ledger.unmatchedOps() : [];
  const testOps = new Set(
    timings.filter(({ name }) => ledger.testCases.has(name)).map(({ name }) => `\`${opOf(name)}\``),
  );
  const notes = [
    tracesNote(ledger),
    ledger.harnessProblem !== null &&
      `Each sample took a process of its own, since the harness could not be used: ${ledger.harnessProblem}.`,
    ...lacking.filter(isCaseName).map(shapeProblemOf),
    ledger.changed &&
      timings.some(({ ratio, method }) => ratio && method === 'process') &&
      'Models, and cases that went wrong beside a second process, took a process for each sample.',
    testOps.size > 0 &&
      `Timed from test cases, for want of perf cases: ${testOps.size > MAX_NAMED_OPS ? count(testOps.size, 'op') : listed([...testOps])}. Those are small, and mostly show the host's cost.`,
    lacking.length > 0 &&
      `Not timed, for want of a perf case: ${listed(lacking.map((ops) => `\`${ops}\``))}.`,
    (base?.partialListing || head?.partialListing) &&
      'The program had to run its cases to name them, and did not get through all.',
    base && head && base.device !== head.device && `Base ran on another device, ${base.device}.`,
    timings.some(({ subject, result }) => subject === 'model' && result === 'faster') &&
      '`llama-bench` does not check that a faster model still gives the right output.',
    unpredicted > 0 &&
      `No speed is predicted for ${count(unpredicted, 'row')} of the models, since one of the ops has no time, was disturbed or fails its tests.`,
    sensorsNote(ledger.sensors),
  ];
  return notes.filter((note) => typeof note === 'string');
}

function tracesNote({ changed }: TimingLedger): string | null {
  if (!changed) return null;
  return changed.size > 0
    ? `The GPU gets other work from head in ${count(changed.size, 'case')}. The rest are controls.`
    : "The GPU gets the same work from both sides, so only the host's cost can differ.";
}

function sensorsNote(sensors: SensorsEvidence[]): string | null {
  if (sensors.length === 0) return null;
  const readings = sensors.map(({ reading }) => reading);
  const range = (values: number[], unit: string): string[] =>
    values.length > 0 ? [`${[...new Set(extent(values))].join(' to ')} ${unit}`] : [];
  const users = [...new Set(readings.flatMap((reading) => reading.users))];
  const waited = sum(sensors.map(({ waitedSeconds }) => waitedSeconds));
  const facts = [
    ...range(
      readings.flatMap(({ clockMhz }) => clockMhz ?? []),
      'MHz',
    ),
    ...range(
      readings.flatMap(({ celsius }) => celsius ?? []),
      '°C',
    ),
    ...(users.length > 0 ? [`also open in ${listed(users)}`] : []),
    ...(waited > 0 ? [`${waited} s of waiting for it to settle`] : []),
  ];
  const disturbance = readings.map(disturbanceOf).find((why) => why !== null);
  const warning = disturbance ? ` It ${disturbance}, so the timings of then are inconclusive.` : '';
  return facts.length > 0 || warning
    ? `The GPU between pairs: ${facts.join(', ')}.${warning}`
    : null;
}
