import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { PrismaPg } from '@prisma/adapter-pg';
import { bindMigrationAwareSqlAdapterFactory, ColumnTypeEnum } from '@prisma/driver-adapter-utils';
import * as engine from '@prisma/schema-engine-wasm/schema_engine_bg';
import pg from 'pg';

// `prisma migrate diff` downloads a native engine. This is the same engine, from npm.
const bindings = createRequire(import.meta.url).resolve(
  '@prisma/schema-engine-wasm/schema_engine_bg',
);
const { instance } = await WebAssembly.instantiate(
  await readFile(bindings.replace(/\.js$/, '.wasm')),
  { './schema_engine_bg.js': engine },
);
engine.__wbg_set_wasm(instance.exports);
instance.exports.__wbindgen_start?.();

/** The SQL that takes the database at `url` to a Prisma schema, or null when they agree. */
export async function diffDatabase(url, schema) {
  const pool = new pg.Pool({ connectionString: url, max: 1 });
  const factory = new PrismaPg(pool);
  const connect = factory.connect.bind(factory);
  factory.connect = async () => readingCatalogs(await connect());
  try {
    const schemaEngine = await engine.SchemaEngine.new(
      { datamodels: [['schema.prisma', schema]] },
      () => {},
      bindMigrationAwareSqlAdapterFactory(factory),
    );
    const files = [{ path: 'schema.prisma', content: schema }];
    const { exitCode, stdout } = await schemaEngine.diff({
      from: { tag: 'schemaDatasource', files, configDir: '.' },
      to: { tag: 'schemaDatamodel', files },
      script: true,
      exitCode: true,
      filters: { externalTables: [], externalEnums: [] },
    });
    return exitCode === 0 ? null : stdout;
  } finally {
    await pool.end();
  }
}

/** The adapter refuses the one-byte "char" of PostgreSQL's catalogs, so it is shown text. */
function readingCatalogs(adapter) {
  const { CHAR, TEXT } = pg.types.builtins;
  const { queryRaw } = adapter;
  adapter.queryRaw = async (query) => {
    const result = await adapter.performIO(query);
    const chars = result.fields.map((field) => field.dataTypeID === CHAR);
    const fields = result.fields.map((field, index) =>
      chars[index] ? { ...field, dataTypeID: TEXT } : field,
    );
    const read = await queryRaw.call({ performIO: async () => ({ ...result, fields }) }, query);
    const columnTypes = read.columnTypes.map((type, index) =>
      chars[index] ? ColumnTypeEnum.Character : type,
    );
    return { ...read, columnTypes };
  };
  return adapter;
}
