import { machineLayer, machineProbe } from '../../cli/machine/build-tools.ts';

/** The variables that name a probe and a layer which were built once, in the folder that `npm test` keeps. */
export async function sharedNativeParts(fallback: string) {
  const env = { VKLAB_DATA_DIR: fallback, ...process.env };
  const { signal } = new AbortController();
  const [probe, layer] = await Promise.all([machineProbe(env, signal), machineLayer(env, signal)]);
  if ('problem' in layer) throw new Error(`The tests need the layer, and ${layer.problem}.`);
  return { VKLAB_PROBE: probe, VKLAB_LAYER: layer.folder };
}
