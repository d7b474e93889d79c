import { CAPABILITIES, capabilitiesOf } from './capabilities.ts';
import { type Device, isHardware } from './device.ts';
import { VENDOR_NAMES, vendorOf } from './vendors.ts';

/** Mesa's vendor id is that of its software device, which nobody has to go and buy. */
const MAKERS = VENDOR_NAMES.filter((vendor) => vendor !== 'mesa');

/** What none of these devices tests. A software or compile-only device stands in for no GPU. */
export function uncoveredBy(devices: Device[]): { vendors: string[]; capabilities: string[] } {
  const gpus = devices.filter(isHardware);
  const vendors = new Set(gpus.map(vendorOf));
  const capabilities = new Set(gpus.flatMap(capabilitiesOf));
  return {
    vendors: MAKERS.filter((vendor) => !vendors.has(vendor)),
    capabilities: CAPABILITIES.filter((it) => !capabilities.has(it)).map(({ name }) => name),
  };
}
