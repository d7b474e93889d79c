import type { PageQuery } from '../../core/protocol/http.ts';

interface PageArguments {
  where: { id?: { lt: string } };
  orderBy: { id: 'desc' };
  take: number;
}

/** Ids are in the order of time. One row more than the page holds shows that another follows. */
export function pageAfter({ before, limit }: PageQuery): PageArguments {
  return { where: before ? { id: { lt: before } } : {}, orderBy: { id: 'desc' }, take: limit + 1 };
}

export function pageOf<Row extends { id: string }>(
  rows: Row[],
  { limit }: PageQuery,
): { items: Row[]; next: string | null } {
  const items = rows.slice(0, limit);
  return { items, next: rows.length > limit ? (items.at(-1)?.id ?? null) : null };
}
