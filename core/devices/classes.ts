import type { Device, Host } from './device.ts';

export function driverVersionOf({ driver }: Device): string {
  return driver.info || String(driver.version);
}

/** Results are only compared between devices of one class. */
export function classOf(device: Device, host: Host): string {
  const driver = `${device.driver.name} ${driverVersionOf(device)}`;
  return `${device.name}, ${driver}, ${host.os} ${host.arch}`;
}

/** A class without its versions, so that history survives a driver update. */
export function lineageOf(device: Device, host: Host): string {
  // Mesa puts LLVM's version in some devices' names.
  const model = device.name.replace(/LLVM [\d.]+(, )?/, '');
  return `${model}, ${device.driver.name}, ${host.os} ${host.arch}`;
}

/** A device, class or lineage under a twin, which is never taken for either GPU. */
export function asTwin(name: string, twin: string): string {
  return `${name} as twin ${twin}`;
}
