import { runWithin } from './run-with-timeout.ts';
import { freebsd } from './systems/freebsd.ts';
import { linux } from './systems/linux.ts';
import { macos } from './systems/macos.ts';
import type { OperatingSystem, SystemQuery } from './systems/system.ts';
import { windows } from './systems/windows.ts';

const SYSTEMS: Record<string, OperatingSystem> = { linux, freebsd, darwin: macos, win32: windows };

/** macOS takes several seconds to search its log. */
const TIME_LIMIT_MS = 20_000;

/** Runs a program on a host, and gives the lines of its stdout, or null when it fails. */
export type RunSystemTool = (file: string, args: string[]) => Promise<string[] | null>;

/** By Node's name for it. Any other Unix is most like Linux. */
export function operatingSystem(os: string): OperatingSystem {
  return SYSTEMS[os] ?? linux;
}

export function askLocally(env: NodeJS.ProcessEnv): RunSystemTool {
  return async (file, args) => {
    const result = await runWithin(TIME_LIMIT_MS, file, args, env);
    return result && !result.failed ? result.stdout : null;
  };
}

/** The system's lines about GPUs and dying processes. Empty where this user may not read them. */
export async function readSystemLog(
  os: string,
  ask: RunSystemTool,
  since: Date,
): Promise<string[]> {
  const seconds = Math.max(1, Math.ceil((Date.now() - since.getTime()) / 1000));
  for (const query of operatingSystem(os).log(seconds)) {
    const lines = await answer(ask, query);
    if (lines) return lines;
  }
  return [];
}

/** It is the same for all agents on one machine, and changes when that machine starts again. */
export async function readBootId(os: string, ask: RunSystemTool): Promise<string | undefined> {
  const answers = await Promise.all(operatingSystem(os).boot.map((query) => answer(ask, query)));
  return answers.flatMap((lines) => lines ?? []).join('-') || undefined;
}

/** Such as `Debian GNU/Linux 12 (bookworm)`. */
export async function readRelease(os: string, ask: RunSystemTool): Promise<string | undefined> {
  return (await answer(ask, operatingSystem(os).release))?.[0];
}

async function answer(
  ask: RunSystemTool,
  { file, args, read }: SystemQuery,
): Promise<string[] | null> {
  const lines = (await ask(file, args))?.map((line) => line.trimEnd()).filter(Boolean);
  return lines ? (read?.(lines) ?? lines) : null;
}
