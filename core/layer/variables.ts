import type { Variables } from '../variables.ts';
import type { ShaderIndex } from './shader-index.ts';

export const LAYER_NAME = 'VK_LAYER_VKLAB_lab';
const LOG_PREFIX = 'vklab layer: ';

/** Android's loader reads no variables, so the second of these loads the first. */
const PRELOADED = ['libVkLayer_vklab.so', 'libvklab-preload.so'];

/** A side asks for faults by setting this. A pull request's command can set only `GGML_VK_*`. */
export const FAULTS = 'VKLAB_LAYER_FAULTS';

/** Paths on the device's host. */
interface LayerPlaces {
  layer: string;
  recording: string;
  twin: string | null;
}

/** What loads the layer into a program that would have had `env`, beside any layers of its own. */
export function layerVariables(
  env: Variables,
  places: LayerPlaces,
  index: ShaderIndex,
  os: string,
): Variables {
  const append = (name: string, item: string): Variables => ({
    [name]: [env[name], item].filter(Boolean).join(os === 'win32' ? ';' : ':'),
  });
  const throughLoader = {
    // The loader ignores the second where the first is set, even to nothing.
    ...append('VK_LAYER_PATH' in env ? 'VK_LAYER_PATH' : 'VK_ADD_LAYER_PATH', places.layer),
    // The last is nearest to the driver, so validation holds the program to the twin's limits.
    ...append('VK_INSTANCE_LAYERS', LAYER_NAME),
  };
  const preloaded = PRELOADED.map((library) => `${places.layer}/${library}`).join(':');
  const faults = env[FAULTS];
  return {
    ...(os === 'android' ? append('LD_PRELOAD', preloaded) : throughLoader),
    VKLAB_LAYER_RECORDING: places.recording,
    // Empty is off. A twin that came in with the variables would go unlabelled.
    VKLAB_LAYER_TWIN: places.twin ?? '',
    ...(faults && { [FAULTS]: withKeys(faults, index) }),
  };
}

/** People know a shader by its name. What is no name is left for the layer to accept or refuse. */
function withKeys(faults: string, { shaders }: ShaderIndex): string {
  return faults.replace(
    /(?<=\bshader\s*=\s*)[\w.+-]+/g,
    (word) => shaders.find(({ name }) => name === word)?.key ?? word,
  );
}

/** What the layer says of variables that it can't read. ggml then goes on without Vulkan. */
export function complaintIn(lines: string[]): string | undefined {
  return lines.find((line) => line.startsWith(LOG_PREFIX))?.slice(LOG_PREFIX.length);
}
