import type { Transaction } from './database.ts';
import { Prisma } from './generated/client.ts';

/** For thousands of rows, this is ten times as fast as createMany. A missing column is null. */
export async function insertRows(
  tx: Transaction,
  model: Prisma.ModelName,
  rows: object[],
): Promise<void> {
  if (rows.length === 0) return;
  const table = Prisma.raw(`"${model}"`);
  await tx.$executeRaw`
    INSERT INTO ${table}
    SELECT * FROM json_populate_recordset(NULL::${table}, ${JSON.stringify(rows)}::json)`;
}

/** For thousands of rows, one JSON value is read several times as fast. Times come as text. */
export async function selectRows<Row>(db: Transaction, query: Prisma.Sql): Promise<Row[]> {
  const [{ json }] = await db.$queryRaw<[{ json: string | null }]>`
    SELECT json_agg(selected)::text AS json FROM (${query}) selected`;
  return JSON.parse(json ?? '[]');
}
