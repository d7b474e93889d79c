import { ZodError } from 'zod';
import { problemSchema } from '../protocol/http.ts';
import { declarationOf, type Route, type RouteReply } from './route-table.ts';
import { NO_CONTENT } from './routes/declaration.ts';

/** Reads a successful reply, and checks it against its route. */
export async function readReply<R extends Route>(
  route: R,
  response: Response,
): Promise<RouteReply<R>> {
  const { reply } = declarationOf(route);
  if (!reply) return response as RouteReply<R>;
  return reply.parse(reply === NO_CONTENT ? undefined : await response.json()) as RouteReply<R>;
}

/** Whether `readReply` failed on what the reply holds, and not on the network. */
export function isMalformedReply(error: unknown): boolean {
  return error instanceof SyntaxError || error instanceof ZodError;
}

/** The lab's own words on why it refused a request. A proxy's error page has none. */
export async function refusalMessageOf(labUrl: string, response: Response): Promise<string> {
  const problem = problemSchema.safeParse(await response.json().catch(() => null));
  return problem.data?.message ?? `${labUrl} answered with HTTP status ${response.status}.`;
}
