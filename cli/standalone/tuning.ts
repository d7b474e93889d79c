import { InputError } from '../../core/errors.ts';
import { type Variables, variablesSchema } from '../../core/variables.ts';

/** One of the heads that `compare` was given: a build, with values for the tuned variables. */
export interface HeadVariant {
  label: string;
  path: string;
  env: Variables;
}

/** Each is a column of the table, and a timing job of its own. */
const MAX_HEADS = 16;

/** Every build under every combination of the values that `--tune` gives. */
export function headVariantsOf(paths: string[], tuned: string[] = []): HeadVariant[] {
  const axes = tuned.map(readAxis);
  if (new Set(axes.map(({ name }) => name)).size < axes.length) {
    throw new InputError('--tune names a variable twice. Give all of its values at once.');
  }
  const builds = [...new Set(paths)];
  const total = axes.reduce((all, { values }) => all * values.length, builds.length);
  if (total > MAX_HEADS) {
    throw new InputError(`That makes ${total} heads to time, and there may be ${MAX_HEADS}.`);
  }
  const settings = axes.reduce<Variables[]>(
    (all, { name, values }) => all.flatMap((env) => values.map((it) => ({ ...env, [name]: it }))),
    [{}],
  );
  return builds.flatMap((path) =>
    settings.map((env) => {
      const assignments = Object.entries(env).map((entry) => entry.join('='));
      const label = [...(builds.length > 1 || axes.length === 0 ? [path] : []), ...assignments];
      return { label: label.join(' '), path, env };
    }),
  );
}

function readAxis(text: string): { name: string; values: string[] } {
  const [, name = '', list = ''] = /^([^=]*)=(.*)$/.exec(text) ?? [];
  const values = [...new Set(list.split(',').map((value) => value.trim()))];
  const isValid = values.every((it) => it && variablesSchema.safeParse({ [name]: it }).success);
  if (!isValid) throw new InputError(`--tune must be NAME=VALUE,VALUE,…, and not ${text}.`);
  return { name, values };
}
