import { type Command, Option as Flag, InvalidArgumentError } from 'commander';
import * as z from 'zod';
import { InputError } from '../errors.ts';
import {
  defaultOf,
  isGroup,
  limitsOf,
  membersOf,
  type Option,
  type OptionGroup,
  type OptionPlace,
  type OptionTable,
  type OptionValues,
  optionsIn,
} from './option.ts';

/** Words the refusal of a value. The problem reads like "must be a number". */
type Refuse = (flag: string, problem: string) => Error;

const refuseArgument: Refuse = (_, problem) => new InvalidArgumentError(`It ${problem}.`);

/** Such as `-o, --ops <ops>`. */
export function usageOf({ name, flag = `--${name}`, syntax }: Option): string {
  return syntax.placeholder ? `${flag} <${syntax.placeholder}>` : flag;
}

/** Such as `--ops`. */
export function longFlagOf(option: Option): string {
  return new Flag(usageOf(option)).long ?? '';
}

/** Gives a command the flags that it has of these options. The first of one name stands for all. */
export function addFlags(
  command: Command,
  place: OptionPlace,
  tables: OptionTable[],
  refuse = refuseArgument,
): void {
  const options = tables.flatMap((table) => Object.values(table).flatMap(membersOf));
  for (const option of options.filter(({ places }) => places.includes(place))) {
    if (command.options.some(({ long }) => long === longFlagOf(option))) continue;
    command.addOption(flagFor(option, refuse));
  }
}

function flagFor(option: Option, refuse: Refuse): Flag {
  const { help, heading, syntax } = option;
  const usual = syntax.placeholder && defaultOf(option);
  const flag = new Flag(usageOf(option), usual ? `${help} (default: ${usual})` : help);
  if (heading) flag.helpGroup(`${heading}:`);
  if (!syntax.placeholder) return flag;
  return flag.argParser((text, earlier) => {
    try {
      const value = syntax.flag ? syntax.flag(text, earlier) : syntax.yaml.parse(text);
      return limitsOf(option).parse(value);
    } catch (error) {
      if (!(error instanceof z.ZodError)) throw error;
      throw refuse(longFlagOf(option), error.issues[0]?.message ?? 'is not valid');
    }
  });
}

/** What a flag was given, out of all that commander has parsed. */
export function flagValue(option: Option, flags: object): unknown {
  return Reflect.get(flags, new Flag(usageOf(option)).attributeName());
}

/** The settings that a command's flags make for these options. */
export function readFlags(place: OptionPlace, table: OptionTable, flags: object): OptionValues {
  const given = Object.entries(optionsIn(place, table)).flatMap(([field, entry]) => {
    if (membersOf(entry).every((option) => flagValue(option, flags) === undefined)) return [];
    return [[field, isGroup(entry) ? readGroup(place, entry, flags) : flagValue(entry, flags)]];
  });
  return Object.fromEntries(given);
}

/** Each flag has been checked by itself. They must also make sense together. */
function readGroup(place: OptionPlace, group: OptionGroup, flags: object): OptionValues {
  const values = readFlags(place, group.members, flags);
  const [issue] = limitsOf(group).safeParse(values).error?.issues ?? [];
  if (!issue) return values;
  const all = membersOf(group).map(longFlagOf).join(', ');
  throw new InputError(`The ${group.name} (${all}) ${issue.message}.`);
}
