import type { SideLedger } from '../../engine/ledger/ledger.ts';
import { groupBy } from '../../group-by.ts';

/** Ops that need no shader: views, and what a transfer command can do. */
const SHADERLESS = /^(NONE|VIEW|RESHAPE|PERMUTE|TRANSPOSE|CPY|DUP|CONT|FILL|SET)$/;

/** A dimension of 0, as in `ne=[4,0,1,1]` or `n=0`. */
const EMPTY_TENSOR = /\bne\w*=\[(\d+,)*0[,\]]|\bm=\d+,n=0\b|\bm=0,n=/;

export const needsShader = (op: string): boolean => !SHADERLESS.test(op);

/** Each op that passed a case, with those of its passing cases that have something to compute. */
export function passesByOp(side: SideLedger): Map<string, number[]> {
  const { catalogue } = side;
  const passing = side.casesThat('passed').sort((a, b) => a - b);
  const isFilled = (id: number): boolean => !EMPTY_TENSOR.test(catalogue.nameOf(id));
  const byOp = groupBy(passing, (id) => catalogue.opOf(id));
  return new Map([...byOp].map(([op, ids]) => [op, ids.filter(isFilled)]));
}
