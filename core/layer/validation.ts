import type { Environment } from '../protocol/build-and-environment.ts';

export const VALIDATION_LAYER = 'VK_LAYER_KHRONOS_validation';

/** How the layer starts an error, in its old format and its new one. Warnings don't count. */
export const VALIDATION_ERROR = /Validation Error\b|\(ERROR \/ SPEC\)/;

export const MAX_VIOLATIONS = 32;

/** The id of the rule that an error is about. The rest of it holds addresses, which change. */
export function ruleOf(error: string): string {
  return /\[ ([\w-]{1,160}) \]/.exec(error)?.[1] ?? 'a rule without an id';
}

/** The loader ignores a layer that it can't find, and then every case would pass unchecked. */
export function lacksValidation(
  needs: { validationLayer?: boolean },
  environment: Environment | undefined,
): boolean {
  if (!needs.validationLayer || !environment) return false;
  return !environment['loader.layers']?.split(', ').includes(VALIDATION_LAYER);
}

export const NO_VALIDATION_LAYER =
  `The device's machine has no ${VALIDATION_LAYER}, so nothing was validated. Install it ` +
  '(vulkan-validationlayers on Debian), or leave `validation` out of `nightly.variants`.';
