import { opOf } from '../cases/case.ts';
import { groupBy } from '../group-by.ts';
import type { Environment } from '../protocol/build-and-environment.ts';
import type { Job } from '../protocol/run.ts';
import { listed } from '../text-format.ts';
import { deviceLabel } from './device.ts';

/** What a maintainer would look at first, by its key in an environment. */
const TRAITS = {
  twin: 'twin',
  'gpu.vendor': 'vendor',
  'driver.name': 'driver',
  'gpu.coopmat': 'coopmat',
  'gpu.subgroupSize': 'subgroup size',
  'host.os': 'OS',
  'host.arch': 'CPU',
};

/** The agent sets this to pin a GPU, so its value means nothing on another host. */
const IGNORED = /^env\.GGML_VK_VISIBLE_DEVICES$/;

/** For the ops that regressed on some targets and not on others, what sets those targets apart. */
export function patternsOf(jobs: Job[]): string[] {
  const judged = jobs.filter(({ result }) => result?.device && result.verdict !== 'unjudged');
  const bySuite = [...groupBy(judged, ({ suite }) => suite).values()];
  return bySuite.filter((some) => some.length > 1).flatMap(patternsAmong);
}

function patternsAmong(judged: Job[]): string[] {
  const regressedOps = judged.map(({ result }) => {
    const regressed = result?.changes.filter(({ change }) => change === 'regressed');
    return new Set(regressed?.map(({ name }) => opOf(name)));
  });
  const ops = new Set(regressedOps.flatMap((some) => [...some]));
  const byTargets = groupBy(ops, (op) => regressedOps.map((some) => some.has(op)).join());
  return [...byTargets.values()].map((alike) => {
    const failing = judged.filter((_, index) => regressedOps[index]?.has(alike[0]));
    const passing = judged.filter((job) => !failing.includes(job));
    const subject =
      alike.length > 4 ? `${alike.length} ops` : listed(alike.map((op) => `\`${op}\``));
    if (passing.length === 0) return `${subject} regressed on every target that was judged.`;
    const shared = sharedByFailing(failing.map(environmentOf), passing.map(environmentOf));
    const where = listed(failing.map((job) => placeOf(job, judged)));
    const why = shared ? ` What sets that apart from the other targets: ${shared}.` : '';
    return `${subject} regressed only on ${where}.${why}`;
  });
}

/** Its target, and its device too where that target has several. */
function placeOf({ target, result }: Job, judged: Job[]): string {
  const isShared = judged.filter((job) => job.target === target).length > 1;
  return isShared && result ? `\`${target}\` (${deviceLabel(result)})` : `\`${target}\``;
}

/** A twin is neither the GPU that it imitates nor the one that it ran on. */
function environmentOf({ result }: Job): Environment {
  const environment = result?.environments.head ?? {};
  if (!result?.twin) return environment;
  const settings = Object.entries(environment).filter(([key]) => !/^(gpu|driver)\./.test(key));
  return { ...Object.fromEntries(settings), twin: result.twin.name };
}

/** What every failing target has and no passing one does, or null if there is no such thing. */
function sharedByFailing(failing: Environment[], passing: Environment[]): string | null {
  const [first] = failing;
  if (!first) return null;
  const settings = Object.keys(first).filter((key) => key.startsWith('env.') && !IGNORED.test(key));
  const traits = [
    ...Object.entries(TRAITS),
    ...settings.map((key) => [key, key.slice(4)] as const),
  ];
  const shared = traits.flatMap(([key, name]) => {
    const value = first[key];
    const setsApart =
      value !== undefined &&
      failing.every((environment) => environment[key] === value) &&
      passing.every((environment) => environment[key] !== value);
    return setsApart ? [`${name} \`${value}\``] : [];
  });
  return shared.length > 0 ? listed(shared) : null;
}
