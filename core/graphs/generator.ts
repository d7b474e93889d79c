import type { GraphBuilder } from './builder.ts';
import type { Parameter } from './parameters.ts';

type ParameterTable = Record<string, Parameter<unknown>>;

export type ValuesOf<Table extends ParameterTable> = {
  [Key in keyof Table]: ReturnType<Table[Key]['parse']>;
};

/** The cases of one op or fusion: their parameters, and the graph that follows from those. */
export interface GraphGenerator {
  parameters: ParameterTable;
  /** Throws an InputError if the values make no graph. */
  build(graph: GraphBuilder, values: Record<string, unknown>): void;
}

/** Parameters are drawn in their order, so types come before the sizes that must suit them. */
export function generator<Table extends ParameterTable>(
  parameters: Table,
  build: (graph: GraphBuilder, values: ValuesOf<Table>) => void,
): GraphGenerator {
  return { parameters, build };
}

/** A generator for each entry of a table, whose keys are the ops in lower case. */
export function family<Entry>(
  table: Record<string, Entry>,
  make: (name: string, entry: Entry) => GraphGenerator,
): Record<string, GraphGenerator> {
  return Object.fromEntries(
    Object.entries(table).map(([name, entry]) => [name.toUpperCase(), make(name, entry)]),
  );
}
