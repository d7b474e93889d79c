import { InputError } from '../errors.ts';
import { type Banner, isSoftwareName, readBanner } from '../ggml/test-output.ts';
import { BannerCollector } from '../ggml/wrapped-banners.ts';
import { MAX_LINE_LENGTH } from '../line-splitter.ts';
import { listed } from '../text-format.ts';
import { nameFor, type Twin } from './twin.ts';

/** What one value of one trait shows. */
interface Meaning {
  features?: Twin['features'];
  lacks?: string[];
}

const COOPMAT2 = ['VK_NV_cooperative_matrix2', 'VK_NV_cooperative_matrix_decode_vector'];
const COOPMAT_M1 = 'VK_EXT_cooperative_matrix_maintenance1';
const DOT2 = 'VK_VALVE_shader_mixed_float_dot_product';

/** A path that was off is taken away, though it may have been off only in that build of ggml. */
const MEANINGS: Record<string, Record<string, Meaning>> = {
  fp16: {
    0: { features: { shaderFloat16: false } },
    1: { features: { shaderFloat16: true }, lacks: [DOT2] },
    dot2: { features: { shaderFloat16: true, shaderMixedFloatDotProductFloat16AccFloat32: true } },
  },
  bf16: {
    0: { lacks: ['VK_KHR_shader_bfloat16'] },
    1: { features: { shaderBFloat16Type: true } },
  },
  fp4: {
    0: { lacks: ['VK_EXT_shader_ocp_microscaling_types'] },
    1: { features: { shaderFloat4: true } },
  },
  'int dot': {
    0: {
      features: {
        integerDotProduct4x8BitPackedSignedAccelerated: false,
        integerDotProduct4x8BitPackedMixedSignednessAccelerated: false,
      },
    },
    1: { features: { shaderIntegerDotProduct: true } },
  },
  'matrix cores': {
    none: { lacks: ['VK_KHR_cooperative_matrix', COOPMAT_M1, ...COOPMAT2] },
    khr_coopmat: { features: { cooperativeMatrix: true }, lacks: [COOPMAT_M1, ...COOPMAT2] },
    khr_coopmat_m1: { features: { cooperativeMatrix: true }, lacks: COOPMAT2 },
    nv_coopmat2: { features: { cooperativeMatrixWorkgroupScope: true }, lacks: COOPMAT2.slice(1) },
    nv_coopmat2v: {
      features: { cooperativeMatrixWorkgroupScope: true, cooperativeMatrixDecodeVector: true },
    },
  },
};

const LIMITS = { 'warp size': 'subgroupSize', 'shared memory': 'maxComputeSharedMemorySize' };

const LAST_TRAIT = 'matrix cores';

/** A banner that was wrapped has lost its spaces. */
const keyOf = (trait: string): string => trait.toLowerCase().replaceAll(' ', '');

/** The little that a log's banner tells of its GPU. Null if it has no banner. */
export function twinOfBanner(log: string): Twin | null {
  const banner = onlyBanner(log);
  if (!banner) return null;
  const traits = new Map(
    Object.entries(banner.traits).map(([trait, value]) => [keyOf(trait), value]),
  );
  if (!traits.has(keyOf(LAST_TRAIT))) {
    throw new InputError(
      `the banner is cut off, or from a ggml before 2025. It must go on to \`${LAST_TRAIT}: ...\``,
    );
  }
  const meanings = Object.entries(MEANINGS).flatMap(([trait, byValue]) => {
    const value = traits.get(keyOf(trait))?.toLowerCase();
    if (value === undefined) return [];
    const meaning = new Map(Object.entries(byValue)).get(value);
    if (meaning) return [meaning];
    throw new InputError(`\`${trait}\` must be ${listed(Object.keys(byValue), 'or')}`);
  });
  const limits = Object.entries(LIMITS).flatMap(([trait, limit]) => {
    const value = traits.get(keyOf(trait));
    if (value === undefined) return [];
    if (/^\d{1,10}$/.test(value)) return [[limit, Number(value)]];
    throw new InputError(`\`${trait}\` must be a whole number`);
  });
  return {
    name: nameFor(banner.name),
    label: banner.name.slice(0, 256),
    limits: Object.fromEntries(limits),
    features: Object.assign({}, ...meanings.map(({ features }) => features)),
    extensions: Object.fromEntries(
      meanings.flatMap(({ lacks = [] }) => lacks.map((name) => [name, false])),
    ),
    lacksOtherExtensions: false,
    heaps: [],
  };
}

function onlyBanner(log: string): Banner | undefined {
  const collector = new BannerCollector();
  for (const line of log.split(/[\r\n]+/)) collector.push(line.slice(0, MAX_LINE_LENGTH));
  const banners = collector.banners.flatMap((line) => readBanner(line) ?? []);
  const gpus = banners.filter(({ name }) => !isSoftwareName(name));
  const names = [...new Set(gpus.map(({ name }) => name))];
  if (names.length <= 1) return gpus[0] ?? banners[0];
  throw new InputError(`it has banners of ${listed(names.slice(0, 8))}. Keep only one`);
}
