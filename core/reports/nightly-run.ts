import { groupBy } from '../group-by.ts';
import { describeScopeGap } from '../history/regressions/missed-affected-ops.ts';
import type { Regression } from '../protocol/regression.ts';
import type { Explanation } from '../protocol/result.ts';
import type { Job, Run } from '../protocol/run.ts';
import { count, listed, shortId } from '../text-format.ts';
import { blameBlocks, targetNames } from './blame.ts';
import {
  type Block,
  bullets,
  heading,
  literal,
  paragraph,
  strong,
  tableIfAny,
} from './document.ts';
import { explanationBlocks } from './explanations.ts';
import { patternsOf } from './failure-patterns.ts';
import { type ReportFormat, type ReportStyle, write } from './output-format.ts';
import { verdictWord } from './result.ts';
import { deviceOf, nameOf, stateWord, statisticsSection, timingSection } from './run.ts';
import { timingDetails } from './timing/tables.ts';

/** A night's run, and once they are settled the records that it opened, added to or saw fixed. */
export type NightRun = Run & { regressions?: Regression[] };

/** A night has many jobs that show the same, so each thing is told once, with where it showed. */
export function renderNight(run: NightRun, format: ReportFormat, style?: ReportStyle): string {
  const { jobs } = run;
  const tip = shortId(run.head.commit ?? '');
  const blocks = [
    heading(2, stateWord(run), ': a night of ', literal(run.repository), ` at ${tip}`),
    ...bullets(run.notes),
    ...jobsTable(jobs),
    ...bullets([...patternsOf(jobs), ...remarksOn(jobs)]),
    ...timingSection(jobs),
    ...statisticsSection(jobs),
    ...jobs.flatMap(({ result }) => timingDetails(result?.timings ?? [])),
    ...explanationsOf(jobs),
    ...(run.regressions ?? []).flatMap(regressionBlocks),
  ];
  return write(blocks, format, style);
}

function jobsTable(jobs: Job[]): Block[] {
  const rows = jobs.map((job) => [
    nameOf(job),
    deviceOf(job),
    shortId(job.base?.commit ?? ''),
    job.result ? verdictWord(job.result.verdict) : job.state,
    job.result?.reason ?? '',
  ]);
  return tableIfAny(['Target', 'Device', 'Against', 'Verdict', 'Why'], rows);
}

/** What was left out, and the results' notes. */
function remarksOn(jobs: Job[]): string[] {
  const remarks = jobs.flatMap((job) => {
    const { leftOut = [], notes = [] } = job.result ?? {};
    const gaps = leftOut.map(({ cases, reason }) => `Left out: ${count(cases, 'case')} ${reason}.`);
    return [...gaps, ...notes].map((text) => ({ job, text }));
  });
  return [...groupBy(remarks, ({ text }) => text)].map(([text, alike]) =>
    alike.length === jobs.length ? text : `${namesOf(alike)}: ${text}`,
  );
}

function explanationsOf(jobs: Job[]): Block[] {
  const found = jobs.flatMap((job) => job.result?.explanations.map((it) => ({ job, it })) ?? []);
  const distinct = [...groupBy(found, ({ it }) => keyOf(it)).values()];
  return [...groupBy(distinct, namesOf)].flatMap(([names, those]) => [
    heading(2, `On ${names}`),
    ...explanationBlocks(those.map(([{ it }]) => it)),
  ]);
}

function keyOf({ change, title, cases, finding }: Explanation): string {
  return JSON.stringify([change, title, cases, finding?.kind]);
}

function namesOf(places: { job: Job }[]): string {
  return listed([...new Set(places.map(({ job }) => nameOf(job)))]);
}

const TONES = { open: 'bad', acknowledged: 'doubtful', fixed: 'good' } as const;
const STATES = { open: 'Open', acknowledged: 'Acknowledged', fixed: 'Fixed' };
const GAP = 'The map from files to ops has a gap for the shaders that this commit changed.';

/** What broke, where, and whose change it was. */
function regressionBlocks(regression: Regression): Block[] {
  const { state, title, blame, places, outsideScope = [], acknowledgement: known } = regression;
  return [
    heading(2, strong(STATES[state], TONES[state]), `: ${title} on ${listed(targetNames(places))}`),
    ...blameBlocks(blame),
    ...(outsideScope.length > 0 ? [paragraph(`${describeScopeGap(outsideScope)}. ${GAP}`)] : []),
    ...(known ? [paragraph(literal(known.by), ' noted: ', literal(known.note))] : []),
  ];
}
