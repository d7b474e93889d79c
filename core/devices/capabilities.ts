import type { Device } from './device.ts';

/** A fast path of a GPU's that ggml only builds when glslc knows an extension of GLSL. */
export interface GpuCapability {
  name: string;
  glslcExtension: string;
  /** The device has the capability when it has all these features. */
  features: string[];
}

export const CAPABILITIES: GpuCapability[] = [
  {
    name: 'coopmat',
    glslcExtension: 'GL_KHR_cooperative_matrix',
    features: ['cooperativeMatrix'],
  },
  {
    name: 'coopmat maintenance1',
    glslcExtension: 'GL_EXT_cooperative_matrix_maintenance1',
    features: ['cooperativeMatrixGetCoordinate'],
  },
  {
    name: 'coopmat2',
    glslcExtension: 'GL_NV_cooperative_matrix2',
    features: ['cooperativeMatrixWorkgroupScope', 'cooperativeMatrixTensorAddressing'],
  },
  {
    name: 'coopmat2 decode vector',
    glslcExtension: 'GL_NV_cooperative_matrix_decode_vector',
    features: ['cooperativeMatrixDecodeVector'],
  },
  {
    name: 'integer dot',
    glslcExtension: 'GL_EXT_integer_dot_product',
    // ggml leaves it alone where the driver only emulates it.
    features: ['shaderIntegerDotProduct', 'integerDotProduct4x8BitPackedSignedAccelerated'],
  },
  { name: 'bfloat16', glslcExtension: 'GL_EXT_bfloat16', features: ['shaderBFloat16Type'] },
  { name: 'fp4', glslcExtension: 'GL_EXT_float_e2m1', features: ['shaderFloat4'] },
  { name: 'fp8', glslcExtension: 'GL_EXT_float_e4m3', features: ['shaderFloat8'] },
];

export const GLSLC_EXTENSIONS = CAPABILITIES.map(({ glslcExtension }) => glslcExtension);

export function capabilitiesOf(device: Pick<Device, 'features'>): GpuCapability[] {
  return CAPABILITIES.filter(({ features }) => features.every((name) => device.features[name]));
}

/** The names of the device's capabilities that a glslc with these extensions can't build. */
export function untestedCapabilities(
  device: Pick<Device, 'features'>,
  glslcExtensions: string[],
): string[] {
  return capabilitiesOf(device)
    .filter(({ glslcExtension }) => !glslcExtensions.includes(glslcExtension))
    .map(({ name }) => name);
}
