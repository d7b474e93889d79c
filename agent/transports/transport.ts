import type { Environment } from '../../core/protocol/build-and-environment.ts';
import type { Variables } from '../../core/variables.ts';
import type { Invocation, ProcessExit } from '../platforms/process.ts';
import type { ScratchFolder } from './scratch-folder.ts';

/** The only way that suites and the probe reach a device's host. */
export interface Transport {
  /** The host's operating system and cores, as Node would name and count them there. */
  readonly os: string;
  readonly cores: number;
  /** The host is another machine than the agent's, which builds for it. */
  readonly isRemote?: boolean;
  /** The host's own variables that every program gets. They hold no credential. */
  readonly env: Variables;
  /** Makes a folder or file of the agent's available on the host, and gives its path there. */
  push(folder: string): Promise<string>;
  /** Makes an empty folder on the host, for its caller to remove. */
  scratch(): Promise<ScratchFolder>;
  /** Runs a program on the host, with the invocation's variables over the host's own. */
  run(invocation: Invocation): Promise<ProcessExit>;
  /**
   * The kernel's lines about any GPU or dying process since then, where they may be read. A phone
   * gives those of its own log instead, and only of the program with this id.
   */
  systemLog(since: Date, pid?: number): Promise<string[]>;
  /** How full the driver's shader cache is. It grows while pipelines compile. */
  shaderCache(env: Variables): Promise<{ files: number; bytes: number }>;
  /** What only this kind of host tells of itself and its driver. */
  environment?(): Promise<Environment>;
  /** Reboots the host, and waits until it is back. */
  reboot?(signal: AbortSignal): Promise<void>;
}
