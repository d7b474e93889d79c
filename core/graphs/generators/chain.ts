import { demand, float, type GraphBuilder, type GraphTensor, product } from '../builder.ts';
import { generator } from '../generator.ts';
import { itemsOf, listText, type Parameter, type Quad, refuse, shape } from '../parameters.ts';
import { between, FUNCTION, PRODUCT } from '../values.ts';
import { spendOnRows } from './rows.ts';

type Link = (g: GraphBuilder, last: GraphTensor, earlier: GraphTensor, ne: Quad) => GraphTensor;

/** Each keeps the shape. Those that write in place make the backend order its work. */
const LINKS: Record<string, Link> = {
  add: (g, last, earlier) => g.op('add', last, earlier),
  mul: (g, last, earlier) => g.op('mul', last, earlier),
  add_inplace: (g, last, earlier) => g.op('add_inplace', last, earlier),
  scale_inplace: (g, _, earlier) => g.op('scale_inplace', earlier, float(-0.5)),
  cpy: (g, last, earlier) => g.op('cpy', g.op('neg', last), earlier),
  input: (g, _, __, ne) => g.input('f32', ne),
  silu: (g, _, earlier) => g.op('silu', earlier),
  tanh: (g, _, earlier) => g.op('tanh', earlier),
  rms_norm: (g, _, earlier) => g.op('rms_norm', earlier, float(0.01)),
  soft_max: (g, _, earlier) => g.op('soft_max', earlier),
  cumsum: (g, _, earlier, [n]) => g.op('scale', g.op('cumsum', earlier), float(n ** -0.5)),
  tail_inplace(g, _, earlier, ne) {
    const half = Math.floor(product(ne) / 2);
    g.expand(
      g.op('scale_inplace', g.alias('view_1d', earlier, product(ne) - half, 4 * half), float(2)),
    );
    return g.op('neg', earlier);
  },
  mul_mat(g, _, earlier, ne) {
    // Each of those has a kernel of its own, which lavapipe takes up to a minute to compile.
    demand(ne[1] === 1 || ne[1] > 8, 'its products may not have 2 to 8 columns');
    g.spend(0, ne[0] * product(ne));
    return g.op(
      'mul_mat',
      g.input('f16', [ne[0], ne[0]], between(-(ne[0] ** -0.5), ne[0] ** -0.5)),
      earlier,
    );
  },
};

const MAX_LINKS = 24;

function parseLink(text: string): { name: string; back: number } {
  const [, name = '', back = '0'] = /^([a-z_]+)(\d)?$/.exec(text) ?? [];
  const names = Object.keys(LINKS);
  return names.includes(name)
    ? { name, back: Number(back) }
    : refuse(`a list of ${names.join(', ')}`);
}

/** A digit after a name says how many results back its operand is. */
const links: Parameter<ReturnType<typeof parseLink>[]> = {
  initial: '[add]',
  draw: (dice) =>
    listText(
      Array.from(
        { length: dice.integer(2, 12) },
        () => dice.pick(Object.keys(LINKS)) + dice.pick(['', '', '1', '2', '3']),
      ),
    ),
  parse(text) {
    const items = itemsOf(text);
    return items.length > 0 && items.length <= MAX_LINKS
      ? items.map(parseLink)
      : refuse(`1 to ${MAX_LINKS} ops`);
  },
  simpler: (text) => itemsOf(text).map((_, place, items) => listText(items.toSpliced(place, 1))),
};

/** Random runs of ops that share and overwrite tensors, for barriers, scratch memory and fusing. */
export const CHAIN = generator({ ne: shape(3), ops: links }, (g, { ne, ops }) => {
  let last = g.input('f32', ne);
  const results = [last];
  const unread = new Set<GraphTensor>();
  for (const { name, back } of ops) {
    spendOnRows(g, ne);
    g.spend(product(ne));
    const earlier = results.at(-1 - back) ?? results[0] ?? last;
    unread.delete(earlier);
    last = g.expand(LINKS[name]?.(g, last, earlier, ne) ?? last);
    results.push(last);
    unread.add(last);
  }
  const precision = ops.some(({ name }) => name === 'mul_mat') ? PRODUCT : FUNCTION;
  for (const result of unread) g.check(result, precision);
});
