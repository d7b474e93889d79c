import * as z from 'zod';
import { shaderNamesSchema } from '../ggml/pipeline.ts';

/** Cases of these ops dispatched these shaders. Under `-j` nothing tells which did which. */
export const dispatchSchema = z.object({ ops: z.array(z.string()), shaders: shaderNamesSchema });
export type Dispatch = z.infer<typeof dispatchSchema>;

/** Each shader once, with the fewest ops that were seen to dispatch it. */
export function narrowest(dispatches: Dispatch[]): Dispatch[] {
  const placed = new Set<string>();
  return dispatches
    .toSorted((a, b) => a.ops.length - b.ops.length)
    .map(({ ops, shaders }) => ({
      ops,
      shaders: shaders.filter((name) => !placed.has(name) && placed.add(name)),
    }))
    .filter(({ shaders }) => shaders.length > 0);
}
