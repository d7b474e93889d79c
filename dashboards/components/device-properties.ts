import { architectureOf, describeDriverVersion } from '../../core/devices/vendors.ts';
import type { Environment } from '../../core/protocol/build-and-environment.ts';
import type { FleetDevice } from '../../core/protocol/fleet.ts';

const GIB = 2 ** 30;

/** All that is known of a device, as flat text. Its last job supplies only what it does not report itself. */
export function propertiesOf({ device, agent, vendor, environment }: FleetDevice): Environment {
  const { os, release, kernel, arch, cores } = agent.host;
  const heaps = device.heaps.map(
    ({ bytes, deviceLocal }) => `${(bytes / GIB).toFixed(1)} GiB ${deviceLocal ? 'local' : 'host'}`,
  );
  const { name, type, apiVersion, subgroupSize } = device;
  const architecture = architectureOf(device) ?? 'unknown';
  return {
    ...under('gpu', { name, vendor, architecture, type, apiVersion, subgroupSize, heaps }),
    ...under('driver', { name: device.driver.name, version: describeDriverVersion(device) }),
    ...under('host', { os, release, kernel, arch, cores }),
    ...machineSettingsIn(environment),
    ...under('limit', device.limits),
    ...under('feature', device.features),
    ...Object.fromEntries(device.extensions.map((extension) => [`extension.${extension}`, 'yes'])),
  };
}

/** Leaves out what its last job chose for itself: variables, CMake flags and the device's index. */
function machineSettingsIn(environment: FleetDevice['environment']): Environment {
  const { values = {}, jobVariables = [] } = environment ?? {};
  const given = [...jobVariables, 'GGML_VK_VISIBLE_DEVICES'].map((name) => `env.${name}`);
  const own = Object.entries(values).filter(
    ([key]) => /^(loader\.|env\.|build\.(compiler|glslc))/.test(key) && !given.includes(key),
  );
  return Object.fromEntries(own);
}

type Plain = string | number | boolean | (string | number)[];

function under(prefix: string, values: Record<string, Plain>): Environment {
  return Object.fromEntries(
    Object.entries(values).map(([key, value]) => [`${prefix}.${key}`, textOf(value)]),
  );
}

function textOf(value: Plain): string {
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  return [value].flat().join(', ');
}
