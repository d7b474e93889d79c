import type { Variables } from '../variables.ts';

/**
 * A GPU that one of Mesa's drivers takes to be there, because a drm-shim fakes its kernel driver.
 * The driver reports the real limits and compiles real shaders, and executes nothing.
 */
export interface CompileOnlyGpu {
  /** In its id, and in `VKLAB_COMPILE_ONLY`. */
  name: string;
  title: string;
  /** As in `freedreno_icd.json` and `libfreedreno_noop_drm_shim.so`. */
  driver: string;
  shim: string;
  /** Tells the shim which GPU to fake. */
  env: Variables;
  /** It is used when no device is asked for. */
  isDefault?: boolean;
}

type Choice = Pick<CompileOnlyGpu, 'driver' | 'shim' | 'env'>;

const turnip = (FD_GPU_ID: string): Choice => ({
  driver: 'freedreno',
  shim: 'freedreno',
  env: { FD_GPU_ID },
});
const anv = (INTEL_STUB_GPU_DEVICE_ID: string): Choice => ({
  driver: 'intel',
  shim: 'intel',
  env: { INTEL_STUB_GPU_DEVICE_ID },
});
const radv = (AMDGPU_GPU_ID: string): Choice => ({
  driver: 'radeon',
  shim: 'amdgpu',
  env: { AMDGPU_GPU_ID },
});
const nvk = (NOUVEAU_CHIPSET: string): Choice => ({
  driver: 'nouveau',
  shim: 'nouveau',
  env: { NOUVEAU_CHIPSET },
});

export const COMPILE_ONLY_GPUS: CompileOnlyGpu[] = [
  { name: 'adreno-750', title: 'Adreno 750', ...turnip('750'), isDefault: true },
  { name: 'adreno-830', title: 'Adreno 830', ...turnip('830') },
  { name: 'uhd-630', title: 'Intel UHD 630', ...anv('9bc5') },
  { name: 'tiger-lake', title: 'Intel Tiger Lake', ...anv('9a49') },
  { name: 'arc-a770', title: 'Intel Arc A770', ...anv('56a0'), isDefault: true },
  { name: 'arc-140v', title: 'Intel Arc 140V', ...anv('64a0') },
  { name: 'arc-b580', title: 'Intel Arc B580', ...anv('e20b') },
  { name: 'polaris', title: 'AMD Polaris', ...radv('polaris10') },
  { name: 'rdna3', title: 'AMD RDNA 3', ...radv('navi31'), isDefault: true },
  { name: 'nvk-ampere', title: 'NVIDIA Ampere', ...nvk('172') },
  { name: 'apple-m1', title: 'Apple M1', driver: 'asahi', shim: 'asahi', env: {} },
];

/** Among the variables of every program that runs on such a GPU. It holds the GPU's name. */
export const COMPILE_ONLY = 'VKLAB_COMPILE_ONLY';

/** They share the host's cores and memory, so no more than this many work at once. */
const LANES = 3;

/** Whether these two are in one lane. They are dealt out in order, so that all lanes end together. */
export function takeTurns(a: string, b: string): boolean {
  const laneOf = (id: string): number =>
    COMPILE_ONLY_GPUS.findIndex(({ name }) => name === id) % LANES;
  return laneOf(a) === laneOf(b);
}

export function compileOnlyGpuNamed(name: string | undefined): CompileOnlyGpu | undefined {
  return COMPILE_ONLY_GPUS.find((gpu) => gpu.name === name);
}

/** What the lab calls it. Its class and lineage follow from this, so they are never a real GPU's. */
export function compileOnlyLabel(name: string): string {
  return `${compileOnlyGpuNamed(name)?.title ?? name} (compiled, not run)`;
}

/** Those that `--device` means, or without it the default ones. */
export function compileOnlyGpusLike(device = ''): CompileOnlyGpu[] {
  const part = device.trim().toLowerCase();
  return COMPILE_ONLY_GPUS.filter(({ name, isDefault }) =>
    part ? compileOnlyLabel(name).toLowerCase().includes(part) : isDefault,
  );
}
