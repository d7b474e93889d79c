import type { Config } from '../config/config.ts';
import { classOf } from '../devices/classes.ts';
import type { UntrustedWork } from '../protocol/trust.ts';
import type { RunOptions } from '../suites/run-options.ts';
import { type HostedDevice, type PlannedJob, planJobs } from './jobs.ts';

/** A warning for each required target that asks for a system on which agents have no sandbox. */
export function warnOfSystems({ targets }: Config): string[] {
  return targets
    .filter(({ required, device }) => required && (device.os ?? 'linux') !== 'linux')
    .map(
      ({ name }) =>
        `Target ${name} is required, and only Linux has a sandbox, so no outsider's pull request can pass. Give it \`required: false\`, or start its agents with --allow-unsandboxed.`,
    );
}

/** A note for each required target with a class in which every agent refuses untrusted code. */
export function warnOfRefusals(
  config: Config,
  options: RunOptions,
  enrolled: (HostedDevice & { untrustedWork: UntrustedWork })[],
): string[] {
  const willing = enrolled.filter(({ untrustedWork }) => untrustedWork !== 'refused');
  const classes = new Set(willing.map(({ device, host }) => classOf(device, host)));
  const isRefused = ({ target, on }: PlannedJob): boolean =>
    target.required && on !== null && !classes.has(on.class);
  const notes = planJobs(config, options, enrolled)
    .jobs.filter(isRefused)
    .map(
      ({ target, on }) =>
        `Target ${target.name} is required, and no agent of class \`${on?.class}\` takes untrusted code, so this run can't pass. Give such a machine a sandbox, or the target \`required: false\`.`,
    );
  return [...new Set(notes)];
}
