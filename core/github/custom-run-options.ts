import { Command } from 'commander';
import { split } from 'shlex';
import type { Config } from '../config/config.ts';
import { InputError } from '../errors.ts';
import { addFlags } from '../options/flags.ts';
import { type Model, modelsSchema } from '../options/model-source.ts';
import type { OptionValues } from '../options/option.ts';
import { wordsOf } from '../options/syntaxes.ts';
import { readSideVariables, VARIABLE_OPTIONS } from '../options/variables.ts';
import { DEFAULT_SUITE, SIDES, type SideName } from '../protocol/job.ts';
import { SUITES } from '../suites/registry.ts';
import {
  RUN_OPTIONS,
  type RunOptions,
  readRunOptions,
  suiteImpliedBy,
} from '../suites/run-options.ts';
import type { Variables } from '../variables.ts';
import { matchesAny } from './globs.ts';

/** A run with choices of its own. It is reported in the comment, and changes no check. */
export interface Experiment {
  options: RunOptions;
  env: Record<SideName, Variables>;
}

/** Its `models` are only names, which the config turns into files. */
export function parseExperiment(text: string, suites?: RunOptions['suites']): Experiment {
  const { flags, operands } = parseFlags(splitWords(text));
  const options = readRunOptions('/vklab', flags);
  const targets = [...operands.flatMap(wordsOf), ...(options.targets ?? [])];
  const implied = suiteImpliedBy(options);
  const env = readSideVariables('/vklab', flags);
  for (const side of SIDES) refuseOddValues(env[side]);
  return {
    options: { ...options, targets, suites: suites ?? (implied && [DEFAULT_SUITE, implied]) },
    env,
  };
}

function splitWords(text: string): string[] {
  // Phones and Macs curl the quotes and join the dashes as people type.
  const plain = text.replace(/[“”]/g, '"').replace(/[‘’]/g, "'").replaceAll('—', '--');
  try {
    return split(plain.replace(/\s/g, ' '));
  } catch {
    throw new InputError('The command has a quote or a backslash that is left open.');
  }
}

/** A word that follows no option is an operand. */
function parseFlags(words: string[]): { flags: object; operands: string[] } {
  const command = new Command().configureOutput({ writeErr: () => {} }).exitOverride(() => {
    throw new InputError(`\`${words.at(-1)}\` needs a value.`);
  });
  const tables = [RUN_OPTIONS, ...SUITES.map(({ options }) => options), VARIABLE_OPTIONS];
  addFlags(command, '/vklab', tables, (flag, problem) => new InputError(`\`${flag}\` ${problem}.`));
  // To commander, the `=` of `-o=ADD` is part of the value, and a lone dash ends the options.
  const { operands, unknown } = command.parseOptions(
    words.map((it) => it.replace(/^(-\w)=/, '$1')),
  );
  const stranger = words.includes('--') ? '--' : unknown[0];
  if (stranger === undefined) return { flags: command.opts(), operands };
  const known = command.options.flatMap(({ short, long }) => [short ?? [], long ?? []].flat());
  const [flag] = stranger.split('=');
  throw new InputError(`There is no option \`${flag}\`. The options are \`${known.join(' ')}\`.`);
}

function refuseOddValues(env: Variables): void {
  const odd = Object.entries(env).find(([, value]) => !/^[\w.,-]{0,64}$/.test(value));
  if (!odd) return;
  throw new InputError(
    `\`${odd.join('=')}\` must be NAME=VALUE, with a word or number for a value.`,
  );
}

/** Other people lend the machines, so a command may set and load only what `vklab.yml` lists. */
export function allowedOptions({ options, env }: Experiment, config: Config): RunOptions {
  const { settings } = config.github;
  const isAllowed = matchesAny(settings);
  const refused = Object.keys({ ...env.base, ...env.head }).find(
    (name) => !name.startsWith('GGML_VK_') || !isAllowed(name),
  );
  if (refused) {
    const allowed = quoted(settings);
    throw new InputError(
      `A command can't set \`${refused}\`. \`github.settings\` allows ${allowed}.`,
    );
  }
  const names = modelsIn(options).map(({ source }) => source);
  if (names.length === 0) return options;
  return { ...options, models: [...new Set(names.map((name) => modelNamed(name, config)))] };
}

const modelsIn = (settings: OptionValues): Model[] => modelsSchema.parse(settings.models ?? []);

const quoted = (names: string[]): string => names.map((name) => `\`${name}\``).join(', ') || 'none';

/** A model goes by its file's name, with or without the ending. */
function modelNamed(name: string, config: Config): Model {
  const stemOf = (path: string): string =>
    (path.split('?')[0]?.split(/[/\\]/).at(-1) ?? '').replace(/\.gguf$/i, '').toLowerCase();
  const models = [config, ...config.targets].flatMap(({ timing }) => modelsIn(timing));
  const model = models.find(({ source }) => stemOf(source) === stemOf(name));
  if (model) return model;
  const known = quoted([...new Set(models.map(({ source }) => stemOf(source)))]);
  throw new InputError(`There is no model \`${name}\`. \`timing.models\` has ${known}.`);
}
