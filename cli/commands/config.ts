import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import type { Command } from 'commander';
import { CONFIG_FILE, parseConfig } from '../../core/config/config.ts';
import { configJsonSchema } from '../../core/config/json-schema.ts';
import { fileProblemOf, InputError } from '../../core/errors.ts';
import { warnOfSystems } from '../../core/planning/sandbox-warnings.ts';
import { renderOptionReference } from '../../core/reports/option-reference.ts';
import { listed } from '../../core/text-format.ts';
import { decodeText } from '../../filesystem/text-decoding.ts';

const EXAMPLES = `
Examples:
  vklab config check
  vklab config check ../llama.cpp/vklab.yml
  vklab config schema > vklab.schema.json`;

const NO_CONFIG =
  ' It belongs at the top of the repository. Without one, a lab runs all ops on each kind of device it has.';

export function define(command: Command): void {
  command.addHelpText('after', EXAMPLES);
  command
    .command('check')
    .description('Read a config as a lab would, and name its first mistake')
    .argument('[file]', 'the config', CONFIG_FILE)
    .action(check);
  command
    .command('schema')
    .description('Print the JSON Schema of a config, for an editor')
    .action(() => console.log(JSON.stringify(configJsonSchema(), null, 2)));
  command
    .command('reference')
    .description('Print every option, with its flag, key, API field and default')
    .action(() => void process.stdout.write(renderOptionReference()));
}

async function check(file: string): Promise<void> {
  const bytes = await readFile(file).catch((error: unknown) => {
    const advice = file === CONFIG_FILE && !existsSync(file) ? NO_CONFIG : '';
    throw new InputError(`Cannot read ${file}: ${fileProblemOf(error)}.${advice}`);
  });
  const config = parseConfig(decodeText(bytes));
  for (const warning of warnOfSystems(config)) console.error(warning);
  const names = config.targets.map(({ name, required }) =>
    required ? name : `${name} (optional)`,
  );
  console.log(`${file} is valid. Its targets: ${listed(names) || 'every enrolled class'}.`);
}
