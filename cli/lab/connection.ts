import type { LabClient } from '../client/lab-client.ts';

/** The lab that a command gives its work to, whether it was up already or is embedded. */
export interface LabConnection {
  lab: LabClient;
  /** Where links to its dashboard lead. Null for a lab that ends with the command. */
  address: string | null;
  /** Asked before each call of a long wait, since a local lab may come back on another port. */
  findLab: () => Promise<LabClient>;
  /** Aborts on Ctrl-C, and when an embedded lab loses its agent. */
  signal: AbortSignal;
  /** Notes that only this command waits for the run, so it is cancelled if the command is killed. */
  own: (runId: string) => Promise<void>;
}
