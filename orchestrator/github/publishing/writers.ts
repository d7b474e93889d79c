import type { Urgency } from '../../../core/github/pacing.ts';

/** What GitHub has of a post. */
export interface Remote {
  remoteId: bigint | null;
  annotated: boolean;
}

export const ABSENT: Remote = { remoteId: null, annotated: false };

/** Writes one check or comment. */
export interface Writer {
  /** Equal content needs no write. */
  content: string;
  /** Looks for the post, after a write that GitHub may have taken without saying so. */
  find: () => Promise<Remote>;
  /** Makes one request, which creates or updates. */
  send: (known: Remote) => Promise<Remote>;
}

/** Counts a request against the installation's allowance. It is called just before each. */
export type Spend = () => Promise<void>;

/** A write that is due. */
export interface Write {
  urgency: Urgency;
  make: (spend: Spend) => Promise<void>;
  /** Notes that making it failed, and when to try again. */
  putOff: (error: unknown) => Promise<void>;
}
