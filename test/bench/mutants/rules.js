// General rules that turn one line of ggml's Vulkan backend into a likely mistake.
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';

const BACKEND = 'src/ggml-vulkan';
const HOST_FILES = ['ggml-vulkan.cpp', 'ggml-vulkan-push-constants.h'];

const OPPOSITES = { '<': '<=', '<=': '<', '>': '>=', '>=': '>', '+': '-', '-': '+' };
const nextDimension = (digit) => (digit === '3' ? 2 : Number(digit) + 1);

/** Each rule is a pattern, and what a match becomes. */
const SHADER_RULES = {
  barrier: [/\bbarrier\(\);/g, () => ';'],
  bounds: [
    /(?<=\bif \().*(?:>=|>).*(?=\) \{$(?=\n\s*(?:return|break|continue);))/gm,
    () => 'false',
  ],
  guard: [/(?<=\bif \()[\w. +*]+ < [\w.]+(?=\) \{$)/gm, () => 'true'],
  comparison: [/(?<= )[<>]=?(?= )/g, (operator) => OPPOSITES[operator]],
  sign: [/(?<=[\w)\]] )[+-](?= [\w(])/g, (operator) => OPPOSITES[operator]],
  constant: [/(?<=[-+*/%&|] |<< |>> )\d+(?=u?\b(?!\.))/g, (number) => Number(number) + 1],
  dimension: [/(?<=\bp\.n[eb]\d)[0-3]\b/g, nextDimension],
  operand: [/(?<=\bp\.n[eb])[01](?=\d\b)/g, (digit) => 1 - digit],
  offset: [/\bget_[abd]offset\(\)(?! \{)/g, () => '0'],
  extreme: [/\b(?:min|max)(?=\()/g, (name) => (name === 'min' ? 'max' : 'min')],
  subgroup: [/\b(?:gl_SubgroupSize|SUBGROUP_SIZE)\b(?! =)/g, () => '32'],
};

/** These change an expression, so that one build can hold every mutant behind a switch. */
const HOST_RULES = {
  rounding: [/\bCEIL_DIV\(([^(),]+), ([^(),]+)\)/g, (_, a, b) => `((${a}) / (${b}))`],
  'host-dimension': [/(?<=->n[eb]\[)[0-3](?=\])/g, nextDimension],
  contiguity: [/\bggml_(?:is_contiguous\w*|vk_dim01_contiguous)\([\w>[\]-]+\)/g, () => 'true'],
  alignment: [/\bget_misalign_bytes\(ctx, [\w>[\]-]+\)/g, () => '0u'],
  threshold: [/(?<= [<>]=? )[1-9]\d*(?=[ );])/g, (number) => 2 * number],
};

export const KINDS = { shader: Object.keys(SHADER_RULES), host: Object.keys(HOST_RULES) };

const NOT_CODE = /^\s*(\/\/|\/?\*|#|layout\b)|ASSERT|assert|VK_LOG|std::cerr|constexpr|static /;

/** Every mutant that the rules allow in this checkout of ggml. */
export function possibleMutants(source) {
  const shaders = readdirSync(join(source, BACKEND, 'vulkan-shaders'))
    .filter((name) => /\.(comp|glsl)$/.test(name))
    .map((name) => `${BACKEND}/vulkan-shaders/${name}`);
  const hostFiles = readdirSync(join(source, BACKEND))
    .filter((name) => HOST_FILES.includes(name))
    .map((name) => `${BACKEND}/${name}`);
  return [
    ...shaders.flatMap((file) => mutantsIn(source, file, SHADER_RULES)),
    ...hostFiles.flatMap((file) => mutantsIn(source, file, HOST_RULES)),
  ].filter(({ subject }) => subject !== null);
}

function mutantsIn(source, file, rules) {
  const text = readFileSync(join(source, file), 'utf8');
  const isHost = rules === HOST_RULES;
  return Object.entries(rules).flatMap(([kind, [pattern, replace]]) =>
    [...text.matchAll(pattern)].flatMap((match) => {
      const before = text.slice(0, match.index);
      const start = before.slice(before.lastIndexOf('\n') + 1);
      const [original] = match;
      const rest = text.slice(match.index + original.length, text.indexOf('\n', match.index));
      if (NOT_CODE.test(start + original + rest) || start.includes('//')) return [];
      const replacement = String(replace(...match));
      return {
        kind,
        isHost,
        file,
        index: match.index,
        original,
        replacement,
        subject: isHost ? subjectOfHostCode(before) : basename(file).replace(/\.\w+$/, ''),
        get line() {
          return before.split('\n').length;
        },
        becomes: (start + replacement + rest).trim(),
      };
    }),
  );
}

/** The `case GGML_OP_…` or else the function that a place is in. Null in one that sees no tensor. */
function subjectOfHostCode(before) {
  const body = before.slice(before.lastIndexOf('\n}') + 1);
  const [, name, parameters] = /^\w.*?(\w+)\((.*)/m.exec(body) ?? [];
  if (!/ggml_tensor|ggml_cgraph/.test(parameters ?? '')) return null;
  const op = [...body.matchAll(/case GGML_OP_(\w+):/g)].at(-1)?.[1];
  return op?.toLowerCase() ?? name.replace(/^(ggml_|backend_|vk_|op_)+/, '');
}

const shuffled = (items, random) =>
  items
    .map((item) => ({ item, place: random() }))
    .sort((a, b) => a.place - b.place)
    .map(({ item }) => item);

/** Takes one of each group in turn. */
function interleaved(items, keyOf, inner = (group) => group) {
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), (groups.get(keyOf(item)) ?? []).concat(item));
  return [...groups.values()]
    .flatMap((group) => inner(group).map((item, turn) => ({ item, turn })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ item }) => item);
}

/** A seeded order in which the kinds take turns, and within a kind the shaders or functions do. */
export function inRandomOrder(mutants, random) {
  const bySubject = (ofKind) => interleaved(ofKind, ({ subject }) => subject);
  return interleaved(shuffled(mutants, random), ({ kind }) => kind, bySubject);
}
