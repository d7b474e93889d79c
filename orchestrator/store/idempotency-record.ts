import type { Transaction } from './database.ts';

/** The record that a request was done, by which its repeat is answered and not done again. */
export interface RequestReceipt {
  /** The same for each repeat of the request. */
  id: string;
  /** To be called in the transaction that does the work. It throws if a repeat got there first. */
  store: (tx: Transaction, outcome: string) => Promise<void>;
}
