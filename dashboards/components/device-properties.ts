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
    ...Object.fromEntries(Object.entries(environment?.values ?? {}).filter(isOfTheJob)),
    ...under('limit', device.limits),
    ...under('feature', device.features),
    ...Object.fromEntries(device.extensions.map((extension) => [`extension.${extension}`, 'yes'])),
  };
}

const isOfTheJob = ([key]: [string, string]): boolean => /^(loader|build|env)\./.test(key);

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
