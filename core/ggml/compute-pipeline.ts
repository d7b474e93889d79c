import * as z from 'zod';

/** ggml builds 1,658. */
export const MAX_SHADERS = 20_000;

/** The name of a build's `.spv` file, such as `matmul_q4_k_f16`. */
export const shaderNameSchema = z.string().regex(/^[\w.+-]{1,128}$/);
export const shaderNamesSchema = z.array(shaderNameSchema).max(MAX_SHADERS);

/** Stands for a shader's code, whatever ggml patches into it on its way to the driver. */
export const shaderKeySchema = z.string().regex(/^[0-9a-f]{16,64}$/);

/** A shader with the specialisation constants that it was compiled with. */
export const pipelineSchema = z.object({
  /** Null for a module that matches no file of the build. */
  name: shaderNameSchema.nullable(),
  key: shaderKeySchema,
  constants: z.array(z.object({ id: z.int().nonnegative(), value: z.number() })).max(1024),
  /** The one that it requires, if it does. */
  subgroupSize: z.int().optional(),
});
export type Pipeline = z.infer<typeof pipelineSchema>;

/** The pipeline that a finding blames. */
export const guiltyShaderSchema = pipelineSchema.extend({
  /** Whether the driver was compiling it, or the GPU had been given it to run. */
  stage: z.enum(['compile', 'dispatch']),
  /** Its SPIR-V was kept. The lab serves it at GET /api/jobs/:id/shaders/:key. */
  saved: z.boolean(),
});
export type GuiltyShader = z.infer<typeof guiltyShaderSchema>;
