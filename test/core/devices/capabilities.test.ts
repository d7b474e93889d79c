import { expect, test } from 'vitest';
import { GLSLC_EXTENSIONS, untestedCapabilities } from '../../../core/devices/capabilities.ts';

const modern = {
  features: {
    cooperativeMatrix: true,
    shaderIntegerDotProduct: true,
    integerDotProduct4x8BitPackedSignedAccelerated: true,
    shaderBFloat16Type: false,
  },
};

test('names what the device has and glslc lacks', () => {
  expect(untestedCapabilities(modern, [])).toEqual(['coopmat', 'integer dot']);
  expect(untestedCapabilities(modern, ['GL_KHR_cooperative_matrix'])).toEqual(['integer dot']);
  expect(untestedCapabilities(modern, GLSLC_EXTENSIONS)).toEqual([]);
});

test('an emulated integer dot product is no fast path', () => {
  expect(untestedCapabilities({ features: { shaderIntegerDotProduct: true } }, [])).toEqual([]);
});
