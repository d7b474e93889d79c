// A user who wants a shape that the suite lacks copies the name of one of upstream's cases, and
// changes a number. This reads such a name, for the ops whose parameters have an equal here.

/** Upstream's values that ask for nothing special. */
const NEUTRAL = new Set(
  `v=0 nf=1 o=1 k_v=0 m_v=0 pad=0 offset_a=0 per=[0,1,2,3] src_overlap=0 perm1=0 permute=0
   permute=[0,0,0,0] permute=[0,1,2,3] slice=0 noncontig_rows=0 view=0 ids_offset=0 skip=0
   type=f32 kv_view=1 kv_view=0 v_is_view_of_k=0 n_kv_max=0 q_head_padding=0 mask_heads=1`.split(
    /\s+/,
  ),
);

type Given = Map<string, string>;
/** What takes the place of one of upstream's parameters. */
type Rule = string | ((text: string, given: Given) => Record<string, string | undefined>);

const maskRule: Rule = (text) => ({ mask: { 0: 'none', 1: 'patches' }[text] ?? text });

const RULES: Record<string, Record<string, Rule>> = {
  MUL_MAT: { bs: 'batch' },
  MUL_MAT_ID: {
    n_used: 'used',
    n_mats: (text, given) => ({ unused: String(Number(text) - Number(given.get('n_used') ?? 1)) }),
    b: (text) => (/^[01]$/.test(text) ? { shared_b: text } : { b: text }),
  },
  FLASH_ATTN_EXT: {
    nh: 'heads',
    nb: 'n',
    logit_softcap: 'softcap',
    type_K: 'type_k',
    type_V: (text, given) => ({ other_v: text === given.get('type_K') ? 'same' : text }),
    nr23(text) {
      const [gqa, batch] = text.match(/\d+/g) ?? [];
      return { gqa, batch };
    },
    prec: (text) => ({ f32_sums: text === 'f32' ? '1' : '0' }),
    mask: maskRule,
  },
  SOFT_MAX: { m_prec: 'type_mask', nr23: 'nr', mask: maskRule },
  ARGSORT: { order: 'descending' },
  TOP_K: { ties: (text) => ({ values: text === '0' ? 'unit' : 'ties' }) },
  CONCAT: { ne_b_d: 'length' },
  GROUP_NORM: { num_groups: 'groups' },
  LEAKY_RELU: { negative_slope: 'slope' },
  FILL: { c: 'value' },
  PAD_REFLECT_1D: { pad_0: 'before', pad_1: 'after' },
};

/** A gated op's `ne_a` is not the shape of its result, as `ne` is. */
const renamesShape = (op: string): boolean => !op.includes('GLU');

/** The parameters as the op's generator has them. One that has no equal is left for it to refuse. */
export function fromUpstream(op: string, given: Given, isOwn: (key: string) => boolean): Given {
  const rules = new Map(Object.entries(Object.hasOwn(RULES, op) ? (RULES[op] ?? {}) : {}));
  if (renamesShape(op)) rules.set('ne_a', 'ne');
  const entries = [...given].flatMap(([key, written]): [string, string | undefined][] => {
    const text = /^-?\d+\.\d{6}$/.test(written) ? String(Number(written)) : written;
    const rule = rules.get(key);
    if (typeof rule === 'function') return Object.entries(rule(text, given));
    const isNeutral = !isOwn(key) && NEUTRAL.has(`${key}=${text}`);
    return isNeutral ? [] : [[rule ?? key, text]];
  });
  return new Map(entries.map(([key, text]) => [key, text ?? '']));
}
