import { type Command, InvalidArgumentError } from 'commander';
import { type OrchestratorSettings, readSettings } from '../../orchestrator/settings.ts';
import { dataFolder } from '../installation.ts';

export interface ListenFlags {
  port?: number;
  host?: string;
}

const MAX_PORT = 65_535;

export function addListenOptions(command: Command): void {
  command
    .option('--port <number>', 'the port, or 0 for any (default: VKLAB_PORT or 7420)', portNumber)
    .option('--host <address>', 'the address to listen on (default: VKLAB_HOST or 127.0.0.1)');
}

/** A lab's settings from the environment. The flags take precedence. */
export function labSettings(
  flags: ListenFlags,
  env: NodeJS.ProcessEnv,
): OrchestratorSettings & { dataFolder: string } {
  const settings = readSettings(env);
  // To Node an empty host means every interface, which nobody should get by accident.
  const host = flags.host?.trim() || settings.host;
  return { ...settings, host, port: flags.port ?? settings.port, dataFolder: dataFolder(env) };
}

function portNumber(text: string): number {
  if (/^\d+$/.test(text.trim()) && Number(text) <= MAX_PORT) return Number(text);
  throw new InvalidArgumentError(`It must be a port from 0 to ${MAX_PORT}.`);
}
