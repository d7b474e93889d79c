import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { InputError } from '../../../core/errors.ts';
import { parseTwin } from '../../../core/twins/parse.ts';
import { SHIPPED_NAMES, shippedTwin } from '../../../core/twins/shipped.ts';
import { profileOf } from '../../../core/twins/to-profile.ts';
import { twinSchema } from '../../../core/twins/twin.ts';
import { memberNamed } from '../../../core/twins/vulkan-structures.ts';

const read = (path) => readFileSync(new URL(`../../../${path}`, import.meta.url), 'utf8');
const MTT_LOG = read('test/fixtures/logs/incident-mtt-x300-shared-memory.log');
const BANNER = MTT_LOG.split('\n').find((line) => line.startsWith('ggml_vulkan: 0'));

function file(block, rest = {}) {
  const profiles = { VP_TEST: { label: 'A GPU', capabilities: ['device'] } };
  return JSON.stringify({ capabilities: { device: block }, profiles, ...rest }, null, 2);
}
const withLimits = (limits) => ({ properties: { VkPhysicalDeviceProperties: { limits } } });
const parse = (text) => parseTwin(text, 'twins/My GPU.json');

describe('a profile', () => {
  const whole = file(
    {
      extensions: { VK_KHR_16bit_storage: 1 },
      features: {
        VkPhysicalDeviceVulkan12Features: { shaderFloat16: false },
        VkPhysicalDeviceCooperativeMatrixFeaturesKHR: { cooperativeMatrix: true },
        VkPhysicalDeviceCooperativeMatrixFeaturesNV: { cooperativeMatrix: false },
      },
      properties: {
        VkPhysicalDeviceProperties: {
          deviceName: 'A GPU',
          vendorID: 4318,
          limits: { maxComputeWorkGroupSize: [256, 256, 64], minTexelOffset: -8, maxViewports: 1 },
        },
        VkPhysicalDeviceSubgroupProperties: {
          supportedOperations: [
            'VK_SUBGROUP_FEATURE_BASIC_BIT',
            'VK_SUBGROUP_FEATURE_ROTATE_BIT_KHR',
          ],
        },
        VkPhysicalDeviceMaintenance3Properties: { maxMemoryAllocationSize: '0x80000000' },
      },
      formats: { VK_FORMAT_R8_UNORM: {} },
    },
    { vklab: { heaps: [{ bytes: 4096, deviceLocal: true }] } },
  );

  test('gives its limits, features, extensions and heaps', () => {
    expect(parse(whole)).toEqual({
      name: 'my-gpu',
      label: 'A GPU',
      vendorId: 4318,
      limits: {
        maxComputeWorkGroupSize: [256, 256, 64],
        maxViewports: 1,
        subgroupSupportedOperations: 0x201,
        maxMemoryAllocationSize: 2 ** 31,
      },
      features: { shaderFloat16: false, cooperativeMatrix: true },
      extensions: { VK_KHR_16bit_storage: true },
      lacksOtherExtensions: true,
      heaps: [{ bytes: 4096, deviceLocal: true }],
    });
  });

  test('reads the same with a BOM, CRLF and a name in another case', () => {
    const typed = whole.replaceAll('\n', '\r\n').replace('WorkGroupSize', 'WorkgroupSize');
    expect(parse(`\uFEFF${typed}`)).toEqual(parse(whole));
  });

  test('builds on other profiles, and takes the first of a choice', () => {
    const capabilities = {
      low: withLimits({ maxComputeSharedMemorySize: 1, maxPushConstantsSize: 128 }),
      high: withLimits({ maxComputeSharedMemorySize: 2 }),
      other: withLimits({ maxComputeSharedMemorySize: 3 }),
    };
    const profiles = {
      VP_NEW: { capabilities: [['high', 'other']], profiles: ['VP_OLD'] },
      VP_OLD: { capabilities: ['low'] },
    };
    expect(parse(JSON.stringify({ capabilities, profiles }))).toMatchObject({
      limits: { maxComputeSharedMemorySize: 2, maxPushConstantsSize: 128 },
      lacksOtherExtensions: false,
    });
  });

  const limits = 'capabilities.device.properties.VkPhysicalDeviceProperties.limits';
  const two = { A: { capabilities: [] }, B: { capabilities: [] } };
  test.each([
    [
      `\`${limits}.maxComputeSharedMemorySize\` must be a whole number`,
      file(withLimits({ maxComputeSharedMemorySize: '16 KiB' })),
    ],
    [
      `\`${limits}.maxPushConstantsSize\` must be a whole`,
      file(withLimits({ maxPushConstantsSize: -1 })),
    ],
    [
      `\`${limits}.maxComputeWorkGroupSize\` must be three numbers`,
      file(withLimits({ maxComputeWorkGroupSize: [1, 1] })),
    ],
    [
      `\`${limits}.nonCoherentAtomSize\` must be a power of two`,
      file(withLimits({ nonCoherentAtomSize: 48 })),
    ],
    [`\`${limits}\` must be an object`, file(withLimits(7))],
    [
      '`capabilities.device.features.F.shaderInt8` must be true or false',
      file({ features: { F: { shaderInt8: 'no' } } }),
    ],
    [
      'P.supportedOperations.0` must be a name such as',
      file({ properties: { P: { supportedOperations: ['ADD'] } } }),
    ],
    [
      '`capabilities.device.extensions.fp16` is not the name of an extension',
      file({ extensions: { fp16: 1 } }),
    ],
    ['`capabilities.device.limits` is not a known field', file({ limits: {} })],
    [
      '`vklab.heaps.0.bytes` must be a whole',
      file({}, { vklab: { heaps: [{ deviceLocal: true }] } }),
    ],
    [
      '`profiles.A.capabilities` names `constructor`',
      file({}, { profiles: { A: { capabilities: ['constructor'] } } }),
    ],
    ['`profiles` must describe one GPU, and has A and B', file({}, { profiles: two })],
    ['`profiles.VP_TEST.capabilities` imposes nothing', file({})],
    ['`capabilities` must be an object', '{}'],
    ['twins/My GPU.json is not a twin: ', whole.slice(0, 200)],
    ['neither a Vulkan profile nor', ''],
    ['Save it as UTF-8', String(Buffer.from(whole, 'utf16le'))],
  ])('is refused with: %s', (message, text) => {
    expect(() => parse(text)).toThrow(message);
  });

  test('is a valid twin or an InputError, whatever a structure holds', () => {
    const name = fc.oneof(fc.string(), fc.constantFrom('limits', 'shaderInt8', 'subgroupSize'));
    const structure = fc.dictionary(name, fc.jsonValue({ maxDepth: 2 }));
    const property = fc.property(structure, (members) => {
      try {
        return twinSchema.safeParse(parse(file({ properties: { S: members } }))).success;
      } catch (error) {
        return error instanceof InputError;
      }
    });
    fc.assert(property, { seed: 8 });
  });
});

describe('a banner', () => {
  test('makes a partial twin, from a whole log or as pasted', () => {
    const twin = parse(MTT_LOG);
    expect(twin).toMatchObject({
      name: 'mtt-x300',
      limits: { maxComputeSharedMemorySize: 16384, subgroupSize: 128 },
      features: { shaderFloat16: true, integerDotProduct4x8BitPackedSignedAccelerated: false },
      extensions: { VK_KHR_cooperative_matrix: false, VK_KHR_shader_bfloat16: false },
      lacksOtherExtensions: false,
    });
    expect(parse(`> \`${BANNER.replaceAll(' ', '\u00A0 ')}\`\r\n`)).toEqual(twin);
    expect(parse(`ggml_vulkan: 1 = llvmpipe (llvmpipe) | fp16: 0\n${BANNER}`)).toEqual(twin);
  });

  describe('that a console wrapped', () => {
    const whole = BANNER.replace('none', 'NV_coopmat2v');
    const { limits, features, extensions } = parse(whole);

    test('is whole at any width, between words or within one', () => {
      for (let width = 30; width < whole.length; width += 1) {
        for (const piece of [`.{1,${width}}`, `.{1,${width}}(?: |$)`]) {
          const lines = whole.match(new RegExp(piece, 'g'));
          const log = [...lines, 'OK', 'load: 1'].join('\r\n');
          expect(parse(log), log).toMatchObject({ limits, features, extensions });
        }
      }
    });

    test('has its limits in a log of PowerShell', () => {
      const log = read('test/fixtures/logs/ok-rx580-powershell-wrapped-banner.log');
      expect(parse(log).limits).toEqual({ subgroupSize: 64, maxComputeSharedMemorySize: 32_768 });
    });

    test('is refused when its end is lost', () => {
      for (let end = 20; end < BANNER.length; end += 1) {
        expect(() => parse(`${BANNER.slice(0, end)}\nload: 1`)).toThrow(/cut off|`matrix cores`/);
      }
    });
  });

  test('survives an export', () => {
    const twin = parse(BANNER);
    expect(parseTwin(JSON.stringify(profileOf(twin, 'A log')), 'mtt-x300.json')).toEqual(twin);
  });

  test.each([
    ['`shared memory` must be a whole number', BANNER.replace('16384', '16K')],
    ['`matrix cores` must be none, ', BANNER.replace('none', 'no')],
    ['banners of MTT X300 and MTT S80', `${BANNER}\n${BANNER.replace('X300', 'S80')}`],
    ['the banner is cut off', BANNER.slice(0, 30)],
  ])('is refused with: %s', (message, text) => {
    expect(() => parse(text)).toThrow(message);
  });
});

describe('the shipped twins', () => {
  test.each(SHIPPED_NAMES)('%s has a source for each value, and the layer knows each', (name) => {
    const { capabilities, vklab } = JSON.parse(read(`core/twins/shipped/${name}.json`));
    const { sources, ...additions } = vklab;
    for (const part of Object.keys({ ...capabilities, ...additions })) {
      expect(sources[part], part).toContain('https://');
    }
    const { limits, features } = twinSchema.parse(shippedTwin(name));
    expect(Object.keys({ ...limits, ...features }).filter((key) => !memberNamed(key))).toEqual([]);
  });

  test("the MTT X300's values are those of its log", () => {
    const { limits, features, extensions, heaps } = shippedTwin('mtt-x300');
    expect(parse(MTT_LOG)).toMatchObject({ limits, features, extensions });
    expect(MTT_LOG).toContain(`(${heaps[0].bytes / 2 ** 20} MiB,`);
  });
});
