import { expect } from 'vitest';

export const SHADERS = 'src/ggml-vulkan/vulkan-shaders';

const STORE = 'data_d[row] =';

/** Xorshift never reaches zero, which no compiler knows. */
const SLOW_STORE = `uint s = row + 1;
            for (uint k = 0; k < 6000; ++k) { s ^= s << 13; s ^= s >> 17; s ^= s << 5; }
            data_d[row + uint(s == 0)] =`;

export function slowDownArgmax(source: string) {
  expect(source).toContain(STORE);
  return source.replace(STORE, SLOW_STORE);
}
