import * as z from 'zod';
import { type Pipeline, shaderKeySchema, shaderNameSchema } from '../ggml/compute-pipeline.ts';
import { groupBy } from '../group-by.ts';
import type { PipelineCompile } from './recording.ts';

/** One of a build's `.spv` files. */
export const builtShaderSchema = z.object({
  name: shaderNameSchema,
  /** Of the whole file, since a change to its workgroup size alone would leave the key as it is. */
  hash: z.string(),
  key: shaderKeySchema,
  idBound: z.int(),
});
export type BuiltShader = z.infer<typeof builtShaderSchema>;

/** Tells which of a build's shaders a module is. It is empty where they were not found. */
export class ShaderIndex {
  readonly shaders: BuiltShader[];
  readonly #byKey: Map<string, BuiltShader[]>;

  constructor(shaders: BuiltShader[] = []) {
    this.shaders = shaders;
    const plainestFirst = shaders.toSorted((a, b) => a.name.length - b.name.length);
    this.#byKey = groupBy(plainestFirst, ({ key }) => key);
  }

  /** Several names can stand for the same code. */
  namesOf(key: string): string[] {
    return this.#byKey.get(key)?.map(({ name }) => name) ?? [];
  }

  describe({ shader: key, constantIds, constants, subgroupSize }: PipelineCompile): Pipeline {
    return {
      name: this.namesOf(key)[0] ?? null,
      key,
      constants: constants.map((value, place) => ({ id: constantIds[place] ?? place, value })),
      ...(subgroupSize ? { subgroupSize } : {}),
    };
  }

  /**
   * What a module that matches no key can have been made from, or null for anything. Where ggml
   * rewrites instructions it adds no ids.
   */
  originsOf({ idBound }: PipelineCompile): string[] | null {
    const alike = this.shaders.filter((shader) => shader.idBound === idBound);
    return alike.length > 0 ? alike.map(({ name }) => name) : null;
  }

  /** The keys of these shaders that `head` has unchanged, under each of their names. */
  keysKeptIn(head: ShaderIndex): Set<string> {
    const hashes = new Map(head.shaders.map(({ name, hash }) => [name, hash]));
    const isKept = ({ name, hash }: BuiltShader): boolean => hashes.get(name) === hash;
    return new Set([...this.#byKey].flatMap(([key, alike]) => (alike.every(isKept) ? key : [])));
  }

  /** Those that are new or compile differently, or null if either side's are unknown. */
  changedSince(base: ShaderIndex): string[] | null {
    if (this.shaders.length === 0 || base.shaders.length === 0) return null;
    const before = new Map(base.shaders.map(({ name, hash }) => [name, hash]));
    return this.shaders.flatMap(({ name, hash }) => (before.get(name) === hash ? [] : [name]));
  }
}
