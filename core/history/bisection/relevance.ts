import { isModelCase, opOf } from '../../cases/case.ts';
import { opsPatternOf } from '../../cases/shader-ops.ts';

const SHADER = /\/vulkan-shaders\/([^/]+)\.comp$/;
const BACKEND = /(^|\/)ggml-vulkan/;
const OTHER_BACKEND = /(^|\/)src\/ggml-(?!cpu\/)[^/]+\//;
const COMPILED = /^(ggml\/)?(src|include|tests|cmake|common|tools)\/|CMakeLists\.txt$/;

/** No weight is zero, so a culprit that looks innocent costs a few more trials and is still found. */
const WEIGHTS = { ownShader: 128, backend: 16, compiled: 4, unrelated: 1 };

/** How likely a commit that changed these files is to be behind a case's trouble, beside others. */
export function relevanceOf(files: string[], name: string): number {
  const op = isModelCase(name) ? '' : opOf(name);
  return files.reduce((most, file) => Math.max(most, weightOf(file, op)), WEIGHTS.unrelated);
}

function weightOf(file: string, op: string): number {
  const stem = SHADER.exec(file)?.[1];
  // A build or a model may depend on any shader.
  if (stem && /^[A-Z\d_]+$/.test(op)) {
    return new RegExp(opsPatternOf(stem)).test(op) ? WEIGHTS.ownShader : WEIGHTS.unrelated;
  }
  if (BACKEND.test(file)) return WEIGHTS.backend;
  return COMPILED.test(file) && !OTHER_BACKEND.test(file) ? WEIGHTS.compiled : WEIGHTS.unrelated;
}
