/** `user` lasts from the user's sign-in, and `system` from the boot. Both run as that user. */
export const SCOPES = ['user', 'system'] as const;
export type ServiceScope = (typeof SCOPES)[number];

/** What a unit says. Anyone may read one, so it holds no setting of the agent's. */
export interface Service {
  name: string;
  scope: ServiceScope;
  account: { name: string; uid: number; home: string };
  /** The program that is kept running, and its arguments. */
  command: [string, ...string[]];
  /** Where the unit's text lies for the steps to take it from. */
  stagedUnit: string;
}

export interface ServiceStep {
  command: [string, ...string[]];
  /** Makes a failure only a warning, which this explains. */
  ifItFails?: string;
}

/** A service as one system has it. In the `system` scope the steps need root. */
export interface ServiceUnit {
  text: string;
  encoding?: 'utf16le';
  /** It starts the service too. */
  install: ServiceStep[];
  start: ServiceStep[];
  stop: ServiceStep[];
  remove: ServiceStep[];
  /** The command that shows the agent's log, where the system keeps it. */
  journal?: string;
}

export const DESCRIPTION = "vklab's agent, which offers this machine's GPUs to a lab";
