import type { Variables } from '../../../core/variables.ts';

/** A program that tells something of a host, and how to read what it prints. */
export interface SystemQuery {
  file: string;
  args: string[];
  /** Without it the lines count as they are. */
  read?: (lines: string[]) => string[];
}

/** All that vklab knows of an operating system. It runs nothing, so it serves a remote host too. */
export interface OperatingSystem {
  /** Their answers together name one boot of one machine. */
  boot: SystemQuery[];
  release: SystemQuery;
  /**
   * The log's lines about GPUs and dying processes, from the first of these that may be run. The
   * time is an age, since a remote host's clock need not agree with the agent's.
   */
  log: (lastSeconds: number) => SystemQuery[];
  /** Where each driver keeps its compiled shaders, always in the same order. */
  shaderCaches: (env: Variables) => string[];
}

/** Reads the first group of the pattern from each line that has it. */
export function capturing(pattern: RegExp): (lines: string[]) => string[] {
  return (lines) => lines.flatMap((line) => pattern.exec(line)?.[1] ?? []);
}
