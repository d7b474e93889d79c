import type { FastifyInstance, FastifyRequest } from 'fastify';
import { type ActionList, type ActionQuery, actionSchema } from '../../core/protocol/audit.ts';
import { type AllowedRepositories, within } from '../identity/rights.ts';
import type { Lab } from '../lab.ts';
import type { Database } from '../store/database.ts';
import type { Action } from '../store/generated/client.ts';
import { hint } from '../store/live-updates.ts';
import { pageAfter, pageOf } from '../store/paging.ts';
import { storable } from '../store/storable-json.ts';
import { subjectsOf } from './action-subjects.ts';

type ActionDetails = Partial<Pick<Action, 'repository' | 'subject' | 'detail'>>;

const MAX_REASON_LENGTH = 500;

declare module 'fastify' {
  interface FastifyRequest {
    record: (ActionDetails & { id?: string }) | null;
  }
}

/** Adds to an action's record what its path does not say, such as a reason or a new row's id. */
export function noteAction(request: Pick<FastifyRequest, 'record'>, more: ActionDetails): void {
  request.record = { ...request.record, ...storable(more) };
}

/**
 * Puts on record each call of a route whose rule names an action, if the caller is known. The row
 * is written before the handler runs, so nothing is done that could not be recorded.
 */
export function recordActions(app: FastifyInstance, { db }: Lab): void {
  app.decorateRequest('record', null);
  app.addHook('preHandler', (request) => begin(db, request));
  app.addHook('onSend', async (request, { statusCode: status }, payload) => {
    // A refusal never reaches the handler.
    if (!request.record) await begin(db, request);
    const { id, ...particulars } = request.record ?? {};
    if (!id) return;
    if (status >= 400) {
      const words = [particulars.detail, reasonIn(payload)];
      particulars.detail = storable(words.filter(Boolean).join(': '));
    }
    const { repository } = await db.action.update({
      where: { id },
      data: { ...particulars, status },
    });
    if (repository && status < 400) await hint(db, { topic: 'repository', repository });
  });
}

/** Every refusal is a `{ message }`, which is text by now. */
function reasonIn(payload: unknown): string {
  return String(JSON.parse(String(payload)).message).slice(0, MAX_REASON_LENGTH);
}

async function begin(db: Database, request: FastifyRequest): Promise<void> {
  const { caller, repository, routeOptions } = request;
  const { action } = routeOptions.config;
  if (!action || !caller) return;
  const { id: subject, name } = request.params as { id?: string; name?: string };
  request.record = await db.action.create({
    data: { by: caller.name, via: caller.via, action, repository: repository ?? name, subject },
    select: { id: true },
  });
}

/** What concerns no repository is shown to those who may act on all, and drains to everyone. */
export async function listActions(
  db: Database,
  reach: AllowedRepositories,
  query: ActionQuery,
): Promise<ActionList> {
  const { where, ...page } = pageAfter(query);
  const shown = [{ repository: within(reach) }, { action: { in: ['drain', 'resume'] } }];
  const rows = await db.action.findMany({
    where: { ...where, subject: query.subject, ...(reach !== 'all' && { OR: shown }) },
    ...page,
  });
  const { items, next } = pageOf(rows, query);
  const ids = items.flatMap(({ subject }) => subject ?? []);
  const subjects = await subjectsOf(db, reach, ids);
  const actions = items.map((row) => {
    const about = subjects.get(row.subject ?? '') ?? null;
    return actionSchema.parse({ ...row, about, at: row.at.toISOString() });
  });
  return { actions, next };
}
