const BATCH_ROWS = 20_000;

const listOf = (columns, prefix = '') => columns.map((name) => `${prefix}"${name}"`).join(', ');

/** Inserts rows that all have the same keys. The other columns get their defaults. */
export function insert(db, table, rows) {
  return insertCopies(
    db,
    table,
    new Map([['', {}]]),
    rows.map((row) => ['', row]),
  );
}

/**
 * Inserts each `[key, row]` with the columns of that key's template added. PostgreSQL compresses a
 * large value once in the template and copies it from there, which saves most of the time.
 */
export async function insertCopies(db, table, templates, rows) {
  if (rows.length === 0) return;
  const shared = Object.keys(templates.values().next().value);
  const own = Object.keys(rows[0][1]);
  const records = `json_array_elements($1::json) pair, json_populate_record(NULL::"${table}", pair->1) r`;
  const picked = [listOf(own, 'r.'), listOf(shared, 'template.')].filter(Boolean).join(', ');
  await db.$transaction(
    async (tx) => {
      // The rows are right by construction, and checking their foreign keys would double the time.
      await tx.$executeRawUnsafe('SET LOCAL session_replication_role = replica');
      await tx.$executeRawUnsafe(
        `CREATE TEMPORARY TABLE template ON COMMIT DROP AS SELECT pair->>0 AS "templateKey", r.* FROM ${records}`,
        JSON.stringify([...templates]),
      );
      for (let start = 0; start < rows.length; start += BATCH_ROWS) {
        await tx.$executeRawUnsafe(
          `INSERT INTO "${table}" (${listOf([...own, ...shared])})
          SELECT ${picked} FROM ${records}, template WHERE "templateKey" = pair->>0`,
          JSON.stringify(rows.slice(start, start + BATCH_ROWS)),
        );
      }
    },
    { timeout: 600_000 },
  );
}
