import prettyMs from 'pretty-ms';
import { groupBy } from '../group-by.ts';
import { nameOfShader } from '../layer/shader-names.ts';
import type { Job, Run } from '../protocol/run.ts';
import type { ChangedShaders, JobShaders } from '../protocol/shaders.ts';
import { count, grouped, listed } from '../text-format.ts';
import { type Block, bullets, paragraph, strong } from './document.ts';

const MAX_NAMED = 6;

/** A quicker compile is not worth a reader's time. */
const SLOW_COMPILE_SECONDS = 1;

function totalOf({ ran, untested, unsure }: ChangedShaders): number {
  return ran.length + untested.length + unsure.length;
}

/** Such as "212 changed, 180 ran, 32 ran on no GPU in this lab". */
export function tally(changed: ChangedShaders, missed = 'ran on no GPU in this lab'): string {
  const { ran, untested, unsure } = changed;
  if (totalOf(changed) === 0) return 'none changed';
  return [
    `${grouped(totalOf(changed))} changed`,
    `${grouped(ran.length)} ran`,
    ...(untested.length > 0 ? [`${grouped(untested.length)} ${missed}`] : []),
    ...(unsure.length > 0 ? [`${grouped(unsure.length)} may have run`] : []),
  ].join(', ');
}

export function some(names: string[]): string {
  const rest = names.length - MAX_NAMED;
  const shown = names.slice(0, MAX_NAMED).map((name) => `\`${name}\``);
  return listed(rest > 0 ? [...shown, `${grouped(rest)} more`] : shown);
}

/** What a job's facts say of its shaders. `told` leaves out what the run's report has said. */
export function shaderLines(shaders: JobShaders | undefined, told = false): string[] {
  if (!shaders) return [];
  const { noLongerDispatched: lost } = shaders;
  const slow = shaders.slowestCompiles
    .filter(({ seconds }) => seconds >= SLOW_COMPILE_SECONDS)
    .map((compile) => `${nameOfShader(compile)} ${prettyMs(compile.seconds * 1000)}`);
  return [
    ...(told ? [] : [coverageLine(shaders)]),
    ...(lost.length > 0 ? [`Dispatched last night, and no longer by head: ${some(lost)}.`] : []),
    ...(slow.length > 0 ? [`Slowest compiles: ${slow.join(', ')}.`] : []),
  ];
}

function coverageLine({ built, dispatched, unidentified, changed }: JobShaders): string {
  if (built === 0) {
    return `Shaders: ${grouped(unidentified)} ran. Naming them takes the build's \`.spv\` files.`;
  }
  if (!changed) {
    const others = unidentified > 0 ? `, and ${count(unidentified, 'unidentified module')}` : '';
    return `Shaders: ${grouped(dispatched)} of the build's ${grouped(built)} ran${others}.`;
  }
  const untested = changed.untested.length > 0 ? ` Untested here: ${some(changed.untested)}.` : '';
  return `Shaders: ${tally(changed, 'did not')}.${untested}`;
}

/** The changed shaders of the whole run. The tally waits until no job can add to it. */
export function runShaderBlocks({ shaders, state, jobs }: Run): Block[] {
  if (!shaders || state !== 'done' || totalOf(shaders) === 0) return [];
  const { untested } = shaders;
  const line = `Shaders: ${tally(shaders)}.`;
  return [
    untested.length > 0
      ? paragraph(strong(line, 'doubtful'), ` Untested: ${some(untested)}.`)
      : paragraph(line),
    ...bullets(onlyOnOneTarget(jobs)),
  ];
}

/** Where several targets ran, these shaders owe their only test to one of them. */
function onlyOnOneTarget(jobs: Job[]): string[] {
  const compared = jobs.filter(({ result }) => result?.shaders?.changed);
  const targets = groupBy(compared, ({ target }) => target);
  if (targets.size < 2) return [];
  const ranBy = [...targets].map(([target, own]) => ({
    target,
    ran: new Set(own.flatMap(({ result }) => result?.shaders?.changed?.ran ?? [])),
  }));
  return ranBy.flatMap(({ target, ran }) => {
    const sole = [...ran].filter((name) => ranBy.filter((it) => it.ran.has(name)).length === 1);
    return sole.length > 0 ? [`Only \`${target}\` ran ${some(sole)}.`] : [];
  });
}
