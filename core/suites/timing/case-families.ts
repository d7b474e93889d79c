import { opOf, parseCase, typesOf } from '../../cases/case.ts';

/** A case's op and types, such as `MUL_MAT(type_a=q4_K,type_b=f32)`. One shader serves them all. */
export function familyOf(name: string): string {
  return `${opOf(name)}(${typesOf(name).map((type) => type.join('='))})`;
}

/** A `-p` that selects the cases of the same types. */
export function sameTypesPattern(name: string): string | undefined {
  const fields = typesOf(name).map((type) => type.join('=').replace(/[^\w=]/g, '.'));
  return fields.length > 0 ? `(^|,)${fields.join(',(.*,)?')}(,|$)` : undefined;
}

/** Whether a case works on one token, on a few, or on a prompt. Each has kernels of its own. */
export function phaseOf(name: string): 'decode' | 'batch' | 'prefill' {
  const { params } = parseCase(name);
  const shape = params.get('ne') ?? params.get('ne_a') ?? '';
  const rows = (shape.match(/\d+/g) ?? []).slice(1).reduce((all, n) => all * Number(n), 1);
  const tokens = Number(params.get('n') ?? params.get('nb') ?? rows);
  if (tokens === 1) return 'decode';
  return tokens < 128 ? 'batch' : 'prefill';
}
