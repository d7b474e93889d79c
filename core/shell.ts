import { join, quote } from 'shlex';
import type { Variables } from './variables.ts';

export interface ShellCommand {
  env: Variables;
  file: string;
  args: string[];
}

/** A line for a person to paste: for PowerShell on Windows, and for a POSIX shell elsewhere. */
export function shellLine({ env, file, args }: ShellCommand, os: string): string {
  const settings = Object.entries(env);
  if (os !== 'win32') {
    const assignments = settings.map(([name, value]) => `${name}=${quote(value)}`);
    return [...assignments, join([file, ...args])].join(' ');
  }
  const assignments = settings.map(([name, value]) => `$env:${name}=${literal(value)};`);
  return [...assignments, '&', ...[file, ...args].map(literal)].join(' ');
}

/** PowerShell also takes typographic quotes for the end of a string. */
export function literal(text: string): string {
  return `'${text.replace(/['‘’‚‛]/g, '$&$&')}'`;
}
