import { splitList } from '../cases/case.ts';
import type { Config, Target } from '../config/config.ts';
import { VARIANT_NAMES } from '../config/nightly-section.ts';
import { asTwin, classOf, lineageOf } from '../devices/classes.ts';
import type { Device, Host } from '../devices/device.ts';
import { RUN_ALPHA } from '../engine/policy.ts';
import type { Suite } from '../engine/suite.ts';
import { InputError } from '../errors.ts';
import { type ChosenTwin, NEVER_TIMED } from '../layer/twin.ts';
import { bySuite, DEFAULT_SUITES, suiteNamed } from '../suites/registry.ts';
import type { RunOptions } from '../suites/run-options.ts';
import { chooseDevices } from './device-choice.ts';
import { policyOf } from './job-spec.ts';
import { originOf, variantOf } from './variants.ts';

export interface HostedDevice {
  device: Device;
  host: Host;
}

export interface PlannedJob {
  target: Target;
  suite: Target['suites'][number];
  twin: ChosenTwin | null;
  /** The class that runs it and one of its devices, or null when no enrolled device fits. */
  on: { class: string; lineage: string; device: Device } | null;
}

export interface RunPlan {
  jobs: PlannedJob[];
  /** What was left out. */
  notes: string[];
}

/** Stands in when a config names no target. Every class fits it. */
const DEFAULT_TARGET: Target = {
  name: 'default',
  device: {},
  env: {},
  required: true,
  suites: DEFAULT_SUITES,
  ...bySuite(() => ({})),
};

const SET_UP_COMPILE_DEVICES =
  "`vklab setup --for compile` on a Linux agent's machine adds the compile-only devices.";

function targetsOf(config: Config): Target[] {
  return config.targets.length > 0 ? config.targets : [DEFAULT_TARGET];
}

/** The targets that a run asks for. A name that the config lacks is an InputError. */
export function chooseTargets(config: Config, options: RunOptions): Target[] {
  const targets = targetsOf(config);
  const named = options.targets?.map((name) => targetNamed(name.trim(), targets).name) ?? [];
  const chosen =
    named.length > 0
      ? targets.flatMap(withVariants).filter(({ name }) => named.includes(name))
      : targets;
  refuseOnlyTimedTwins(chosen, options);
  return chosen;
}

function withVariants(target: Target): Target[] {
  return [target, ...VARIANT_NAMES.map((variant) => variantOf(target, variant))];
}

function targetNamed(name: string, targets: Target[]): Target {
  const all = targets.flatMap(withVariants);
  const target =
    all.find((each) => each.name === name) ??
    all.find((each) => each.name.toLowerCase() === name.toLowerCase());
  if (target) return target;
  const known = targets.map((each) => each.name).join(', ');
  const variants = name.includes('/') ? ` The variants are: ${VARIANT_NAMES.join(', ')}.` : '';
  throw new InputError(`There is no target "${name}". The config has: ${known}.${variants}`);
}

/** One job for each suite of each target on each enrolled class that fits it, connected or not. */
export function planJobs(config: Config, options: RunOptions, enrolled: HostedDevice[]): RunPlan {
  const chosen = chooseTargets(config, options);
  const unasked = targetsOf(config).filter(
    (target) => !chosen.some(({ name }) => originOf(name) === target.name),
  );
  const wanted = chosen.flatMap((target) =>
    jobsOf(target, twinOf(target, config, options), options, enrolled),
  );
  const untimed = wanted.filter(({ target, suite }) => isTimedTwin(target, suite, options));
  const possible = wanted.filter((job) => !untimed.includes(job));
  const unselected = unselectedAmong(possible, { config, options });
  const jobs = possible.filter((job) => !unselected.includes(job));
  const notes = [
    ...unasked.map(({ name }) => `Target ${name} was left out: it was not asked for.`),
    ...new Set(untimed.map(({ target }) => `Target ${target.name} was not timed: it is a twin.`)),
    ...new Set(
      unselected.map(
        ({ target, suite }) =>
          `Target ${target.name} ran no ${suite} suite: none of its cases was selected.`,
      ),
    ),
  ];
  const waiting = jobs.filter(({ on }) => !on);
  if (!options.device || waiting.length === jobs.length) {
    const lacksShims = waiting.some((job) => suiteNamed(job.suite).executesNothing && !job.twin);
    return { jobs, notes: lacksShims ? [...notes, SET_UP_COMPILE_DEVICES] : notes };
  }

  // Whoever asks for one device does not want to wait for the targets that it can't serve.
  const unserved = new Set(
    waiting.map(({ target, suite }) =>
      jobs.some((job) => job.on && job.target === target)
        ? `Target ${target.name} ran no ${suite} suite: no such device serves it.`
        : `Target ${target.name} was left out: no such device fits it.`,
    ),
  );
  return {
    jobs: jobs.filter(({ on }) => on),
    notes: [...notes, `Only devices named like "${options.device}" were used.`, ...unserved],
  };
}

function jobsOf(
  target: Target,
  twin: ChosenTwin | null,
  options: RunOptions,
  enrolled: HostedDevice[],
): PlannedJob[] {
  const selectors = [target.device, { name: options.device?.trim() }];
  return suitesOf(target, options).flatMap((suite) => {
    const request = { selectors, suite: suiteNamed(suite), hasTwin: twin !== null };
    const classes = new Map<string, PlannedJob['on']>();
    for (const { device, host } of chooseDevices(request, enrolled)) {
      const name = classOf(device, host);
      const own = lineageOf(device, host);
      // History goes by lineage, so a twin's stays apart from the device's.
      classes.set(name, { class: name, lineage: twin ? asTwin(own, twin.name) : own, device });
    }
    const places = classes.size > 0 ? [...classes.values()] : [null];
    return places.map((on) => ({ target, suite, twin, on }));
  });
}

/**
 * A timing job's share of the run's false-alarm rate. It is divided by target first, since a target
 * that has no device yet may still become several jobs.
 */
export function alphaOf(job: PlannedJob, { jobs }: RunPlan): number {
  const timing = jobs.filter(({ suite }) => suiteNamed(suite).kind === 'performance');
  const targets = new Set(timing.map(({ target }) => target.name)).size;
  const classes = timing.filter(({ target }) => target.name === job.target.name).length;
  return RUN_ALPHA / Math.max(targets * classes, 1);
}

/** The run's own twin replaces the target's. */
function twinOf(target: Target, config: Config, options: RunOptions): ChosenTwin | null {
  if (options.twin) return options.twin;
  if (target.twin === undefined) return null;
  const twin = config.twins.find(({ source }) => source === target.twin);
  if (!twin) throw new TypeError(`The twin of target ${target.name} was never read.`);
  return twin;
}

function suitesOf(target: Target, options: RunOptions): Target['suites'] {
  return [...new Set((!target.variant && options.suites) || target.suites)];
}

function isTimedTwin(target: Target, suite: string, options: RunOptions): boolean {
  return !suiteNamed(suite).runsUnderTwin && (options.twin ?? target.twin) !== undefined;
}

/** Twins are never timed, so a run that only times twins would have no job. */
function refuseOnlyTimedTwins(targets: Target[], options: RunOptions): void {
  const hasWork = (target: Target): boolean =>
    suitesOf(target, options).some((suite) => !isTimedTwin(target, suite, options));
  if (!targets.some(hasWork)) throw new InputError(NEVER_TIMED);
}

/**
 * The jobs of one suite where `-o` or `-p` is meant for another. A suite with cases of its own
 * shares none with the rest, so they would build for nothing and leave the run unjudged.
 */
function unselectedAmong(
  jobs: PlannedJob[],
  run: { config: Config; options: RunOptions },
): PlannedJob[] {
  const { selection } = run.options;
  const ownCasesOf = ({ suite }: PlannedJob): Suite['ownCases'] => suiteNamed(suite).ownCases;
  const apart = jobs.filter((job) => ownCasesOf(job) && job.target.suites.includes(job.suite));
  if (apart.length === 0 || (selection.ops ?? selection.params) === undefined) return [];
  const entries = splitList(selection.ops ?? '');
  const namesOnlyThose =
    entries.length > 0 &&
    entries.every((entry) => apart.some((job) => ownCasesOf(job)?.isNamedBy(entry)));
  const unselected = jobs.filter((job) => {
    if (!apart.includes(job)) return namesOnlyThose && !ownCasesOf(job);
    if (namesOnlyThose && !entries.some((entry) => ownCasesOf(job)?.isNamedBy(entry))) return true;
    return !ownCasesOf(job)?.areSelectedBy(policyOf(job, run, { seed: 0 }));
  });
  return unselected.length < jobs.length ? unselected : [];
}
