import { LabError } from '../core/errors.ts';

let interrupted: AbortSignal | undefined;

/** Aborts on Ctrl-C, SIGTERM or a closed terminal, so that a command can clean up before it ends. */
export function interruption(): AbortSignal {
  interrupted ??= listen();
  return interrupted;
}

function listen(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    // npm forwards the terminal's Ctrl-C, so one key press arrives twice: keep listening.
    process.on(signal, () => controller.abort(new LabError(`Stopped by ${signal}.`)));
  }
  return controller.signal;
}
