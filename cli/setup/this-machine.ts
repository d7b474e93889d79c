/** All that set-up reads from the process that runs it. */
export interface Machine {
  env: NodeJS.ProcessEnv;
  isRoot: boolean;
  /** Whether a person can answer a password prompt. */
  hasTerminal: boolean;
  say: (line: string) => void;
}

export function thisMachine(): Machine {
  return {
    env: process.env,
    isRoot: process.getuid?.() === 0,
    hasTerminal: process.stdin.isTTY === true && process.stderr.isTTY === true,
    // Standard output belongs to the report of whichever command is running.
    say: (line) => console.error(line),
  };
}
