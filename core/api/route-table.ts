import type * as z from 'zod';
import { ACCESS_ROUTES, TOKEN_ROUTES } from './routes/access.ts';
import { AGENT_ROUTES, BUILD_ROUTES, LEASE_ROUTES } from './routes/agents.ts';
import type { PATH_PARAMETERS, RouteDeclaration } from './routes/declaration.ts';
import { GITHUB_ROUTES } from './routes/github.ts';
import { HISTORY_ROUTES, NIGHT_ROUTES, REGRESSION_ROUTES } from './routes/history.ts';
import { MONITORING_ROUTES } from './routes/monitoring.ts';
import { REPOSITORY_ROUTES } from './routes/repositories.ts';
import { LOG_ROUTES, RUN_ROUTES } from './routes/runs.ts';

/** Every route of the lab, by its method and path. The lab serves them, and all clients call them. */
export const ROUTES = {
  ...MONITORING_ROUTES,
  ...RUN_ROUTES,
  ...LOG_ROUTES,
  ...REPOSITORY_ROUTES,
  ...NIGHT_ROUTES,
  ...HISTORY_ROUTES,
  ...REGRESSION_ROUTES,
  ...AGENT_ROUTES,
  ...LEASE_ROUTES,
  ...BUILD_ROUTES,
  ...TOKEN_ROUTES,
  ...ACCESS_ROUTES,
  ...GITHUB_ROUTES,
};

/** Such as `GET /api/runs/:id`. */
export type Route = keyof typeof ROUTES;

type Declared<R extends Route> = (typeof ROUTES)[R];

export function declarationOf(route: Route): RouteDeclaration & { tag: string } {
  return ROUTES[route];
}

/** A part of a request or its reply, once its schema has checked it. */
export type RoutePart<R extends Route, Part extends keyof RouteDeclaration, Otherwise = unknown> =
  Declared<R> extends Record<Part, infer Schema> ? z.output<Schema> : Otherwise;

/** What a client gets back. A reply that is not JSON is left for the caller to read. */
export type RouteReply<R extends Route> = RoutePart<R, 'reply', Response>;

type NamesIn<Path> = Path extends `${infer Segment}/${infer Rest}`
  ? NamesIn<Segment> | NamesIn<Rest>
  : Path extends `:${infer Name}`
    ? Name
    : never;

export type RouteParams<R extends Route> = {
  [Name in NamesIn<R> & keyof typeof PATH_PARAMETERS]: z.output<(typeof PATH_PARAMETERS)[Name]>;
};

/** A field with a default may be left out. Numbers and booleans are given as such, not as text. */
export type RouteQuery<R extends Route> =
  Declared<R> extends { query: infer Schema } ? Sent<z.input<Schema>, z.output<Schema>> : never;

type Sent<Input, Output> = { [Name in keyof Input]: Output[Name & keyof Output] };

type QueryInput<R extends Route> = [RouteQuery<R>] extends [never]
  ? unknown
  : object extends RouteQuery<R>
    ? { query?: RouteQuery<R> }
    : { query: RouteQuery<R> };

type BodyInput<R extends Route> =
  Declared<R> extends { consumes: string }
    ? { body: Blob }
    : Declared<R> extends { body: infer Schema }
      ? { body: z.input<Schema> }
      : unknown;

/** What a call gives: the path's parameters by name, and `query` and `body` if the route has them. */
export type RouteInput<R extends Route> = RouteParams<R> & QueryInput<R> & BodyInput<R>;

/** The input and a client's own options as one argument, which is optional if all its fields are. */
export type RouteArguments<R extends Route, Options = unknown> =
  object extends RouteInput<R>
    ? [input?: RouteInput<R> & Options]
    : [input: RouteInput<R> & Options];
