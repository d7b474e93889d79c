import type { Host } from './device.ts';

/** A set of instructions that binaries may use. Each includes those before it of its `arch`. */
interface Baseline {
  name: string;
  arch: string;
  /** What it adds, in the words of /proc/cpuinfo. */
  features: string[];
  /** The options with which ggml compiles for what it adds. */
  options: string[];
}

const BASELINES: Baseline[] = [
  { name: 'x86-64', arch: 'x64', features: ['sse2'], options: [] },
  { name: 'x86-64-v2', arch: 'x64', features: ['sse4_2', 'popcnt'], options: ['GGML_SSE42'] },
  {
    name: 'x86-64-v3',
    arch: 'x64',
    features: ['avx', 'avx2', 'bmi2', 'f16c', 'fma'],
    options: ['GGML_AVX', 'GGML_AVX2', 'GGML_BMI2', 'GGML_F16C', 'GGML_FMA'],
  },
  {
    name: 'x86-64-v4',
    arch: 'x64',
    features: ['avx512f', 'avx512cd', 'avx512vl', 'avx512dq', 'avx512bw'],
    options: ['GGML_AVX512'],
  },
  { name: 'armv8-a', arch: 'arm64', features: ['asimd'], options: [] },
  {
    name: 'armv8.2-a+dotprod+fp16',
    arch: 'arm64',
    features: ['atomics', 'asimdrdm', 'asimddp', 'asimdhp'],
    options: [],
  },
];

export const BASELINE_NAMES = BASELINES.map(({ name }) => name);

/** Such binaries are for the CPU that compiled them, and may run on no other. */
export const NATIVE = 'native';

/** On Arm, ggml takes the baseline itself. */
const ARM_OPTION = 'GGML_CPU_ARM_ARCH';

/** With GGML_NATIVE=OFF, ggml still compiles for Haswell unless it is cross-compiled. */
const DEFAULT_X64 = 'x86-64-v3';

const baselinesFor = (arch: string): Baseline[] => BASELINES.filter((it) => it.arch === arch);

/** The value that CMake will give a variable, as far as these arguments say. */
export function definedIn(cmakeArgs: string[], name: string): string | undefined {
  const definition = new RegExp(`^-D${name}(:\\w+)?=`);
  return cmakeArgs.findLast((arg) => definition.test(arg))?.replace(definition, '');
}

function isOn(cmakeArgs: string[], option: string): boolean {
  return /^(on|yes|y|true|1)$/i.test(definedIn(cmakeArgs, option) ?? '');
}

/** The arguments that make ggml compile for exactly this baseline. Other CPUs' builds ignore them. */
export function argumentsFor(name: string): string[] {
  const baselines = baselinesFor('x64');
  const rank = baselines.findIndex((baseline) => baseline.name === name);
  if (rank < 0) return [`-D${ARM_OPTION}=${name}`];
  return baselines.flatMap(({ options }, index) =>
    options.map((option) => `-D${option}=${index <= rank ? 'ON' : 'OFF'}`),
  );
}

/** The most that a build with these arguments asks of a CPU. */
export function baselineOf(cmakeArgs: string[], arch: string): string {
  if (isOn(cmakeArgs, 'GGML_NATIVE')) return NATIVE;
  if (arch === 'arm64') return definedIn(cmakeArgs, ARM_OPTION) || 'armv8-a';
  const inEffect = [...argumentsFor(DEFAULT_X64), ...cmakeArgs];
  const baselines = baselinesFor(arch);
  const used = baselines.findLast(({ options }) => options.some((it) => isOn(inEffect, it)));
  return (used ?? baselines[0])?.name ?? arch;
}

/** The highest baseline that a CPU with these features meets. */
export function baselineMet(features: string[], arch: string): string | undefined {
  const baselines = baselinesFor(arch);
  const unmet = baselines.findIndex((it) => it.features.some((name) => !features.includes(name)));
  return (unmet < 0 ? baselines : baselines.slice(0, unmet)).at(-1)?.name;
}

/** The recipe, held down to what the host's CPU has, so that no test dies of SIGILL there. */
export function recipeForHost<Recipe extends { cmakeArgs: string[] }>(
  recipe: Recipe,
  { arch, cpu }: Pick<Host, 'arch' | 'cpu'>,
): Recipe {
  const asked = baselineOf(recipe.cmakeArgs, arch);
  const names = baselinesFor(arch).map(({ name }) => name);
  if (!cpu || !names.includes(cpu) || asked === NATIVE) return recipe;
  // One that is not listed may need anything.
  if (names.includes(asked) && names.indexOf(asked) <= names.indexOf(cpu)) return recipe;
  return { ...recipe, cmakeArgs: [...recipe.cmakeArgs, ...argumentsFor(cpu)] };
}

/** Whether what was linked against one C library starts under another. The unknown is tried. */
export function libcServes(built: string | undefined, present: string | undefined): boolean {
  if (!built || !present) return true;
  const sameKind = built.split(' ')[0] === present.split(' ')[0];
  return sameKind && built.localeCompare(present, 'en', { numeric: true }) <= 0;
}
