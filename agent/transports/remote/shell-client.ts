import { LabError } from '../../../core/errors.ts';
import type { Variables } from '../../../core/variables.ts';

/** How `ssh` or `adb` starts a shell on another host. */
export interface ShellClient {
  /** The command that starts `sh` there, with this side's three streams as its own. */
  file: string;
  args: string[];
  /** The client's environment, of which nothing reaches the host. */
  env: Variables;
  /** What the client's error messages mean. The first that matches counts. */
  problems: ConnectionProblem[];
  /** How long a host may leave the agent without an answer before it counts as lost. */
  timeoutSeconds: number;
}

/**
 * Why a host can't be used. A reason is a clause that all of the lab may see, so it holds no
 * address. It has a `remedy` if only the host's owner can fix it.
 */
export interface ConnectionProblem {
  pattern: RegExp;
  reason: string;
  remedy?: string;
}

export const TIMEOUT_SECONDS = 20;

export class Unreachable extends LabError {
  readonly reason: string;
  readonly remedy: string | undefined;

  constructor(reason: string, remedy?: string) {
    super([`The device's host can't be used: ${reason}.`, remedy].filter(Boolean).join(' '));
    this.reason = reason;
    this.remedy = remedy;
  }
}

/** What it means that the client said this, and started no shell. */
export function explainClientError({ problems }: ShellClient, complaint: string): Unreachable {
  const known = problems.find(({ pattern }) => pattern.test(complaint));
  if (known) return new Unreachable(known.reason, known.remedy);
  const last = complaint.trim().split('\n').at(-1)?.trim();
  return new Unreachable(`it starts no shell${last ? ` (${last})` : ''}`);
}
