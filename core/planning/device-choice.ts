import { compileOnlyGpuNamed } from '../devices/compile-only.ts';
import { type Device, type Host, isSoftware } from '../devices/device.ts';
import { matchesSelector, namesSoftware, type Selector } from '../devices/selector.ts';
import type { Suite } from '../engine/suite.ts';

interface DeviceRequest {
  /** The target's and the run's. A device must fit all of them. */
  selectors: Selector[];
  suite: Pick<Suite, 'executesNothing'>;
  hasTwin: boolean;
}

/**
 * The devices that serve one suite of a target. A suite that executes nothing gets the compile-only
 * devices that fit, so that it keeps no GPU busy, or the default ones if it asks for none.
 */
export function chooseDevices<Hosted extends { device: Device; host: Host }>(
  { selectors, suite, hasTwin }: DeviceRequest,
  enrolled: Hosted[],
): Hosted[] {
  const fits = ({ device, host }: Hosted): boolean =>
    selectors.every((selector) => matchesSelector(selector, device, host));
  if (suite.executesNothing && !hasTwin) {
    const compileOnly = enrolled.filter((it) => it.device.compileOnly && fits(it));
    if (selectors.every(fitsAnyGpu)) {
      return compileOnly.filter(({ device }) => compileOnlyGpuNamed(device.compileOnly)?.isDefault);
    }
    if (compileOnly.length > 0) return compileOnly;
  }
  const running = enrolled.filter(({ device }) => !device.compileOnly);
  const allowsSoftware =
    selectors.some(namesSoftware) || running.every(({ device }) => isSoftware(device));
  return running.filter((it) => fits(it) && (allowsSoftware || !isSoftware(it.device)));
}

function fitsAnyGpu({ vendor, name, driver, type, extensions }: Selector): boolean {
  return !(vendor || name || driver || type || extensions?.length);
}
