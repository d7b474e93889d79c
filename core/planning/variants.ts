import type { Target } from '../config/config.ts';
import type { VariantName } from '../config/nightly-section.ts';
import { capabilitiesOf } from '../devices/capabilities.ts';
import type { Device } from '../devices/device.ts';
import type { BasePolicy, CasePolicy } from '../engine/policy.ts';
import { VALIDATION_LAYER } from '../layer/validation.ts';
import { namesOfSuitesThat } from '../suites/registry.ts';
import type { Variables } from '../variables.ts';

/** Another way to run a target's ops, which takes other paths through ggml or checks more. */
interface Variant {
  /** The first of them switches it on. */
  env?: Variables;
  cmakeArgs?: string[];
  policy?: (own: BasePolicy) => Partial<CasePolicy>;
  /** Whether the device has what it switches off. */
  needs?: (device: Device) => boolean;
}

/** Without optimisation, the CPU's reference result of a large case takes minutes. */
const DEBUG_PATIENCE = 10;

function has(capability: string): (device: Device) => boolean {
  return (device) => capabilitiesOf(device).some(({ name }) => name === capability);
}

export const VARIANTS: Record<VariantName, Variant> = {
  'no-coopmat': {
    env: { GGML_VK_DISABLE_COOPMAT: '1', GGML_VK_DISABLE_COOPMAT2: '1' },
    needs: has('coopmat'),
  },
  'no-fp16': {
    env: { GGML_VK_DISABLE_F16: '1' },
    needs: ({ features }) => features.shaderFloat16 === true,
  },
  'no-integer-dot': {
    env: { GGML_VK_DISABLE_INTEGER_DOT_PRODUCT: '1' },
    needs: has('integer dot'),
  },
  'no-fusion': { env: { GGML_VK_DISABLE_FUSION: '1' } },
  debug: {
    cmakeArgs: ['-DCMAKE_BUILD_TYPE=Debug'],
    policy: (own) => ({ hangTimeoutSeconds: own.hangTimeoutSeconds * DEBUG_PATIENCE }),
  },
  validation: {
    env: { VK_INSTANCE_LAYERS: VALIDATION_LAYER },
    // Under `-j` a message could be any worker's.
    policy: () => ({ validation: true, workers: 1 }),
  },
};

/** The target under a variant, named like `rtx/no-coopmat`. No name in a config has a slash. */
export function variantOf(target: Target, variant: VariantName): Target {
  return {
    ...target,
    name: `${target.name}/${variant}`,
    suites: namesOfSuitesThat((suite) => suite.coversEveryOp),
    variant,
  };
}

/** The name of the config's target that this one is, or is a variant of. */
export function originOf(name: string): string {
  return name.split('/')[0] ?? name;
}

/** False where the device lacks the feature, or the target's own variables do the same already. */
export function makesADifference(variant: VariantName, device: Device, own: Variables): boolean {
  const { env = {}, needs } = VARIANTS[variant];
  const [variable] = Object.keys(env);
  const isSwitchedOff = variable?.startsWith('GGML_') && variable in own;
  return !isSwitchedOff && (needs?.(device) ?? true);
}
