/** More than these come from a list, and each length of it would leave a statement behind. */
const MAX_ARGUMENTS = 24;

/** A prepared query fails once another replica's migration has changed what its star stands for. */
const ALL_COLUMNS = /[\s.]\*/;

const UNPREPARED = '';

const names = new Map<string, string>();

/** A connection keeps a statement that has a name. Planning most queries takes longer than running them. */
export function statementNameOf({ sql, args }: { sql: string; args: unknown[] }): string {
  if (args.length > MAX_ARGUMENTS) return UNPREPARED;
  const name = names.get(sql) ?? (ALL_COLUMNS.test(sql) ? UNPREPARED : `vklab ${names.size}`);
  names.set(sql, name);
  return name;
}
