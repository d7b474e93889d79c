import { driverVersionOf } from '../devices/classes.ts';
import { compileOnlyGpuNamed } from '../devices/compile-only.ts';
import type { Device } from '../devices/device.ts';
import { nameFor, type Twin } from './twin.ts';
import { MEMBERS, SUBGROUP_OPERATIONS } from './vulkan-structures.ts';

/** ggml runs on nothing older, so any GPU that it has named has this. */
const OLDEST_API = '1.2.0';

type Tree = Record<string, unknown>;

/** All that the probe saw of a device, in the Vulkan Profiles format. */
export function profileOfDevice(device: Device): Tree {
  const label = compileOnlyGpuNamed(device.compileOnly)?.title ?? device.name;
  const twin: Twin = {
    name: nameFor(label),
    label,
    limits: { ...device.limits, subgroupSize: device.subgroupSize },
    features: device.features,
    extensions: Object.fromEntries(device.extensions.map((name) => [name, true])),
    lacksOtherExtensions: true,
    // A shim makes its memory up.
    heaps: device.compileOnly ? [] : device.heaps,
  };
  const source = `Read from the device under ${device.driver.name} ${driverVersionOf(device)}.`;
  return profileOf(twin, source, device.apiVersion);
}

export function profileOf(twin: Twin, source: string, apiVersion = OLDEST_API): Tree {
  const extensions = Object.keys(twin.extensions);
  const block: Tree = {};
  // The format wants each extension's revision, of which every extension has a first.
  for (const name of extensions) if (twin.extensions[name]) put(block, ['extensions', name], 1);
  for (const { name, shape, path } of MEMBERS) {
    const value = twin.limits[name] ?? twin.features[name];
    if (value === undefined) continue;
    put(block, path, shape === 'operations' ? operationsIn(Number(value)) : value);
  }
  return {
    $schema: 'https://schema.khronos.org/vulkan/profiles-0.8-latest.json#',
    capabilities: { device: block },
    profiles: {
      [`VP_VKLAB_${twin.name.replace(/\W/g, '_')}`]: {
        version: 1,
        'api-version': apiVersion,
        label: twin.label,
        description: source,
        capabilities: ['device'],
      },
    },
    vklab: { heaps: twin.heaps, lacks: extensions.filter((name) => !twin.extensions[name]) },
  };
}

function operationsIn(mask: number): string[] {
  return SUBGROUP_OPERATIONS.filter((_, bit) => mask & (1 << bit));
}

function put(tree: Tree, [key = '', ...rest]: string[], value: unknown): void {
  tree[key] ??= rest.length > 0 ? {} : value;
  if (rest.length > 0) put(tree[key] as Tree, rest, value);
}
