import * as z from 'zod';
import { shaderKeySchema } from '../../ggml/compute-pipeline.ts';
import { checksumSchema, platformSchema } from '../../protocol/build.ts';
import { repositoryNameSchema } from '../../protocol/run.ts';

/** What the lab and its clients must agree on. Who may call a route is the lab's own business. */
export interface RouteDeclaration {
  summary: string;
  query?: z.ZodType;
  headers?: z.ZodType;
  body?: z.ZodType;
  /** The body's media type, where it is not JSON. */
  consumes?: string;
  /** Absent where the reply is not JSON: a file, a page, a stream or a redirect. */
  reply?: z.ZodType;
  /** Of success. It is 200 unless stated, and 204 for `NO_CONTENT`. */
  status?: 201 | 202;
}

export const NO_CONTENT: z.ZodType<void> = z.undefined().describe('Done');

/** Every `:name` that a path may hold. A name means the same in all paths. */
export const PATH_PARAMETERS = {
  id: z.string(),
  name: repositoryNameSchema,
  target: z.string(),
  device: z.string(),
  attempt: z.string(),
  build: z.string(),
  chunk: z.coerce.number().int().min(0).max(10_000_000),
  key: shaderKeySchema,
  platform: platformSchema,
  sha256: checksumSchema,
};

type Declarations = Record<`${'GET' | 'POST' | 'PUT' | 'DELETE'} /${string}`, RouteDeclaration>;

type Tagged<Routes> = { [Route in keyof Routes]: Routes[Route] & { tag: string } };

/** Declares routes, which the OpenAPI document lists under `tag`. */
export function tagged<Routes extends Declarations>(tag: string, routes: Routes): Tagged<Routes> {
  const entries = Object.entries(routes).map(([route, declared]) => [route, { ...declared, tag }]);
  return Object.fromEntries(entries) as Tagged<Routes>;
}
