import type { Finding } from '../diagnosis/finding.ts';
import type { CaseFailure } from '../engine/evidence.ts';
import { deathOf, type Execution } from '../engine/process/execution.ts';
import { type GuiltyShader, shaderNameSchema } from '../ggml/compute-pipeline.ts';
import { withConstants } from '../layer/shader-names.ts';
import type { TracedPipeline } from './traces.ts';

const ADVICE = [
  'Find the construct that the compiler trips on, and avoid it or keep this GPU off the path.',
  "If the shader is valid, send its SPIR-V and constants to the driver's makers.",
];

const MAX_LINES = 5;

/** A finding that names a pipeline with its constants. */
export function blamePipeline(
  { name, shader: key, constants }: TracedPipeline,
  describe: (named: string) => Omit<Finding, 'shader'>,
): Finding & { shader: GuiltyShader } {
  const shader: GuiltyShader = {
    name: shaderNameSchema.safeParse(name).data ?? null,
    key,
    constants: constants.map((value, id) => ({ id, value })),
    stage: 'compile',
    saved: false,
  };
  return { ...describe(withConstants(shader)), shader };
}

export function compileError(
  pipeline: TracedPipeline,
  result: number,
  printed: string[],
): CaseFailure {
  const finding = blamePipeline(pipeline, (named) => ({
    kind: 'pipeline-failure',
    summary: `The driver could not compile ${named} (VkResult ${result}).`,
    lines: printed.slice(-MAX_LINES),
    advice: ADVICE,
  }));
  return { outcome: 'failed', finding };
}

/** The process died, or was ended, while it compiled this. */
export function compileDeath(pipeline: TracedPipeline, execution: Execution): CaseFailure {
  const { outcome, finding: seen } = deathOf(execution);
  const { lines } = seen;
  const seconds = Math.round(execution.silentSeconds);
  const finding = blamePipeline(pipeline, (named) =>
    outcome === 'hung'
      ? {
          kind: 'pipeline-failure',
          summary: `A compile never ended: the driver spent ${seconds} s on ${named}.`,
          lines,
          advice: ['If it is only slow, raise --compile-timeout.', ...ADVICE],
        }
      : {
          kind: 'driver-crash',
          summary: `The driver crashed while compiling ${named}.`,
          lines,
          advice: ADVICE,
        },
  );
  finding.shader.saved = execution.capture?.saved.has(pipeline.shader) ?? false;
  return { outcome, finding };
}
