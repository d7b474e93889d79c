import * as z from 'zod';
import { type Device, deviceSchema, type Host } from './device.ts';
import { vendorOf } from './vendors.ts';

/** Which devices a target wants. Every field that is given must hold. */
export const selectorSchema = z.object({
  vendor: z.string().optional(),
  name: z.string().optional(),
  driver: z.string().optional(),
  type: deviceSchema.shape.type.optional(),
  os: z.string().optional(),
  arch: z.string().optional(),
  extensions: z.array(z.string()).optional(),
});
export type Selector = z.infer<typeof selectorSchema>;

export function matchesSelector(selector: Selector, device: Device, host: Host): boolean {
  const { vendor, name = '', driver = '', type, os, arch, extensions = [] } = selector;
  return (
    (vendor === undefined || vendor === vendorOf(device)) &&
    (type === undefined || type === device.type) &&
    (os === undefined || os === host.os) &&
    (arch === undefined || arch === host.arch) &&
    holdsGlob(device.name, name) &&
    holdsGlob(`${device.driver.name} ${device.driver.info}`, driver) &&
    extensions.every((extension) => offers(device, extension.toLowerCase()))
  );
}

function offers({ extensions }: Device, lowerCase: string): boolean {
  return extensions.some((it) => it.length === lowerCase.length && it.toLowerCase() === lowerCase);
}

/**
 * Whether the selector asks for a software device outright. One that merely fits it, as
 * `os: linux` does, must not be served by it while the lab has a GPU.
 */
export function namesSoftware({ type, vendor, name = '', driver = '' }: Selector): boolean {
  return (
    type === 'cpu' ||
    vendor === 'mesa' ||
    /llvmpipe|lavapipe|swiftshader/i.test(`${name} ${driver}`)
  );
}

/** Looks for the parts between stars in turn, so that no glob can make it backtrack. */
function holdsGlob(text: string, glob: string): boolean {
  if (glob === '') return true;
  // Everyone calls it lavapipe but the driver itself.
  const parts = glob.toLowerCase().replaceAll('lavapipe', 'llvmpipe').split('*');
  let rest = text.toLowerCase();
  for (const part of parts) {
    const start = rest.search(part.replace(/[^\w ?]/g, '\\$&').replaceAll('?', '.'));
    if (start < 0) return false;
    rest = rest.slice(start + part.length);
  }
  return true;
}

/** A longer number is a model's, such as 4090. */
const INDEX = /^\d{1,2}$/;

/** The devices that a person means by an index or by a part of a name. */
export function devicesMeant<Listed extends { index: number; name: string }>(
  devices: Listed[],
  typed: string,
): Listed[] {
  const wanted = typed.trim().toLowerCase();
  return devices.filter(({ index, name }) =>
    INDEX.test(wanted) ? index === Number(wanted) : name.toLowerCase().includes(wanted),
  );
}

/** Such as `vendor: nvidia, os: linux`. */
export function describeSelector(selector: Selector): string {
  const fields = Object.entries(selector).map(
    ([key, value]) => `${key}: ${[value].flat().join(' ')}`,
  );
  return fields.join(', ') || 'any device';
}
