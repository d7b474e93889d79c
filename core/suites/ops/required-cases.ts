import type { Ledger } from '../../engine/ledger/ledger.ts';

/** The cases that must have an outcome before a job can pass, whatever its budget. */
interface RequiredCases {
  /** Those whose names base does not have. */
  added: number[];
  /** The others that the change is known to affect. */
  affected: number[];
}

export function requiredCases({ head, base, affected }: Ledger, due: number[]): RequiredCases {
  const isAdded = (id: number): boolean =>
    base.program !== null && base.catalogue.idOf(head.catalogue.nameOf(id)) === undefined;
  return {
    added: due.filter(isAdded),
    affected: due.filter((id) => !isAdded(id) && affected.has(id)),
  };
}
