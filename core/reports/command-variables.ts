import { listed } from '../text-format.ts';

/** Variables that the lab sets without being asked, and why. */
const SET_BY_LAB = new Map([
  [
    'GGML_VK_DISABLE_COOPMAT',
    'switches off cooperative matrices, as in the run that failed. A lab sets it on lavapipe, where unchanged ggml fails with them.',
  ],
  [
    'GGML_VK_VISIBLE_DEVICES',
    'picks the GPU by its index on the machine that ran the test. `vklab devices` lists yours.',
  ],
  [
    'VK_DRIVER_FILES',
    'picks the driver by its path on the machine that ran the test. Elsewhere, change or drop it.',
  ],
]);

const SETTING = /\b(?:GGML|VK|VKLAB|MESA|RADV)_[A-Z0-9_]+(?= ?=)/g;

/** A sentence on why a command that reproduces a failure sets each of its variables. */
export function explainVariables(command: string): string[] {
  const names = [...new Set(command.split('\n').at(-1)?.match(SETTING))];
  const others = names.filter((name) => !SET_BY_LAB.has(name)).map((name) => `\`${name}\``);
  const source = "by its options, its target, a variant or the host's own settings";
  return [
    ...[...SET_BY_LAB].flatMap(([name, why]) => (names.includes(name) ? `\`${name}\` ${why}` : [])),
    ...(others.length > 0 ? [`The run had ${listed(others)} set ${source}.`] : []),
  ];
}
