import { capabilitiesOf } from '../../core/devices/capabilities.ts';
import { driverVersionOf } from '../../core/devices/classes.ts';
import type { Device, Host } from '../../core/devices/device.ts';
import { vendorOf } from '../../core/devices/vendors.ts';
import type { BuildFacts } from '../../core/protocol/build.ts';
import type { Environment } from '../../core/protocol/build-and-environment.ts';
import type { Variables } from '../../core/variables.ts';
import { GPU_SETTING } from '../platforms/host-variables.ts';
import type { Transport } from '../transports/transport.ts';
import type { VulkanLoader } from './probe.ts';

/** What is known of where a program runs. A part that is missing leaves its keys out. */
export interface EnvironmentParts {
  transport: Transport;
  host: Host;
  /** The program's variables, over the host's own. */
  env: Variables;
  device?: Device | null;
  loader?: VulkanLoader | null;
  build?: BuildFacts | null;
}

export async function describeEnvironment(parts: EnvironmentParts): Promise<Environment> {
  const { transport, host, env, device, loader, build } = parts;
  const cache = await transport.shaderCache(env);
  return {
    ...(device && deviceEntries(device)),
    ...(loader && loaderEntries(loader)),
    'host.os': host.os,
    'host.release': host.release,
    'host.kernel': host.kernel,
    'host.arch': host.arch,
    'host.cores': String(host.cores),
    ...(await transport.environment?.()),
    ...(build && buildEntries(build)),
    ...settingEntries({ ...transport.env, ...env }),
    // Its exact size changes with every run, and would make any two environments differ.
    'driver.shaderCache': cache.files === 0 ? 'empty' : 'filled',
  };
}

export function deviceEntries(device: Device): Environment {
  const capabilities = capabilitiesOf(device).map(({ name }) => name);
  return {
    'gpu.name': device.name,
    ...(device.compileOnly && { 'gpu.compileOnly': device.compileOnly }),
    'gpu.vendor': vendorOf(device),
    'gpu.type': device.type,
    'gpu.apiVersion': device.apiVersion,
    'gpu.subgroupSize': String(device.subgroupSize),
    'gpu.sharedMemory': String(device.limits.maxComputeSharedMemorySize),
    'gpu.fp16': device.features.shaderFloat16 ? 'yes' : 'no',
    'gpu.coopmat': capabilities.includes('coopmat') ? 'yes' : 'no',
    'gpu.capabilities': list(capabilities),
    'driver.name': device.driver.name,
    'driver.version': driverVersionOf(device),
  };
}

function loaderEntries({ version, layers }: VulkanLoader): Environment {
  return { 'loader.version': version, 'loader.layers': list(layers.toSorted()) };
}

function buildEntries({ compiler, glslc, glslcExtensions, cmakeFlags }: BuildFacts): Environment {
  return {
    ...(compiler && { 'build.compiler': compiler }),
    ...(glslc && { 'build.glslc': glslc, 'build.glslcFeatures': list(glslcExtensions) }),
    ...(cmakeFlags.length > 0 && { 'build.cmakeFlags': cmakeFlags.join(' ') }),
  };
}

function settingEntries(env: Variables): Environment {
  const settings = Object.entries(env).filter(([name]) => GPU_SETTING.test(name));
  return Object.fromEntries(settings.sort().map(([name, value]) => [`env.${name}`, value]));
}

function list(items: string[]): string {
  return items.join(', ') || 'none';
}
