import type { FastifyInstance } from 'fastify';
import type { Lab } from '../lab.ts';
import { currentName } from '../repositories/renames.ts';

/** Lets a renamed repository be called by its old name, which links, badges and clones still hold. */
export function acceptFormerNames(app: FastifyInstance, { db }: Lab): void {
  async function update(part: unknown, key: string): Promise<void> {
    const values = part as Record<string, unknown> | null | undefined;
    const name = values?.[key];
    if (values && typeof name === 'string') values[key] = await currentName(db, name);
  }

  app.addHook('preHandler', async ({ routeOptions, params, query, body }) => {
    if (routeOptions.url?.includes('/repositories/:name')) await update(params, 'name');
    await update(query, 'repository');
    if (routeOptions.url === '/api/runs') await update(body, 'repository');
  });
}
