import type { Twin } from './twin.ts';

/** The twin as the file that the layer reads, one value a line. */
export function flattenTwin(twin: Twin): string {
  const lines = [
    `name ${twin.name.replace(/\s+/g, ' ')}`,
    ...Object.entries(twin.limits).map(
      ([name, value]) => `limit ${name} ${[value].flat().map(digitsOf).join(' ')}`,
    ),
    ...Object.entries(twin.features).map(([name, has]) => `feature ${name} ${Number(has)}`),
    ...Object.entries(twin.extensions).map(([name, has]) => `extension ${name} ${Number(has)}`),
    `other-extensions ${Number(!twin.lacksOtherExtensions)}`,
    ...(twin.vendorId ? [`vendor ${twin.vendorId}`] : []),
    ...twin.heaps.map(
      ({ bytes, deviceLocal }) =>
        `heap ${deviceLocal ? 'device-local' : 'host'} ${digitsOf(bytes)}`,
    ),
  ];
  return `${lines.join('\n')}\n`;
}

const UINT64_MAX = 2n ** 64n - 1n;

/** Drivers report "no limit" as the largest 64-bit number, which JSON rounds up past it. */
function digitsOf(value: number): string {
  const whole = BigInt(Math.floor(value));
  return String(whole < UINT64_MAX ? whole : UINT64_MAX);
}
