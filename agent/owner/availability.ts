import { execa } from 'execa';
import { LabError } from '../../core/errors.ts';
import type { HookCommand, OwnerSettings } from '../../core/owner/settings.ts';
import { closedUntil } from '../../core/owner/working-hours.ts';
import { askThrough } from '../devices/host-tools.ts';
import type { PauseCheck } from '../pause-checks.ts';
import { shellVariables } from '../platforms/host-variables.ts';
import type { Transport } from '../transports/transport.ts';
import { activityDetector } from './owner-activity.ts';

const HOOK_MS = 10_000;

/** Under `idle-only`, pauses while the owner uses the host and for a while after. */
export function idleCheck(
  { idleOnly, idleSeconds, hooks }: OwnerSettings,
  transport: Transport,
  now: () => number = Date.now,
): PauseCheck {
  const detect = activityDetector(transport);
  let lastUse = -Infinity;
  return async (signal) => {
    if (!idleOnly) return null;
    if (!detect && !hooks.busy) return 'on this host `idle-only` needs a `busy` hook';
    const isUsed =
      (hooks.busy && (await saysBusy(hooks.busy, signal))) ||
      (await detect?.(askThrough(transport, signal)));
    if (isUsed) lastUse = now();
    // What the owner is doing is not the lab's business.
    return isUsed || now() - lastUse < idleSeconds * 1000 ? 'its owner is using it' : null;
  };
}

/** Exit code 0 means busy and 1 means idle, as with `pgrep` and `test`. */
async function saysBusy(
  [file = '', ...args]: HookCommand,
  cancelSignal: AbortSignal,
): Promise<boolean> {
  const { exitCode } = await execa(file, args, {
    env: shellVariables(process.env),
    extendEnv: false,
    stdio: 'ignore',
    reject: false,
    timeout: HOOK_MS,
    cancelSignal,
  });
  if (exitCode === 0 || exitCode === 1) return exitCode === 0;
  throw new LabError("its owner's `busy` hook does not end with exit code 0 or 1");
}

export function hoursCheck({ hours, timeZone }: OwnerSettings): PauseCheck {
  return async () => {
    const until = closedUntil(hours, new Date(), timeZone);
    return until && `outside its owner's hours, until ${until} local time`;
  };
}
