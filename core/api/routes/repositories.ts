import * as z from 'zod';
import {
  knownCommitsSchema,
  remoteRequestSchema,
  remoteSchema,
  repositoryListSchema,
  targetListSchema,
} from '../../protocol/repository.ts';
import { knownTreesSchema, PACK_TYPE } from '../../protocol/run.ts';
import { NO_CONTENT, tagged } from './declaration.ts';

export const YAML_TYPE = 'application/yaml';

export const REPOSITORY_ROUTES = tagged('repositories', {
  'GET /api/repositories': {
    summary: 'Those that the caller may read',
    reply: repositoryListSchema,
  },
  'GET /api/repositories/:name/trees': {
    summary: 'The trees of its latest runs, which an upload can leave out',
    reply: knownTreesSchema,
  },
  'GET /api/repositories/:name/commits': {
    summary: 'The latest commits',
    reply: knownCommitsSchema,
  },
  'POST /api/repositories/:name/packs': {
    summary: `Upload trees or commits as ${PACK_TYPE}, wholly or not at all`,
    consumes: PACK_TYPE,
    reply: NO_CONTENT,
  },
  'GET /api/repositories/:name/config': { summary: 'The stored stand-in for vklab.yml' },
  'PUT /api/repositories/:name/config': {
    summary: 'Store a config for bases that have no vklab.yml',
    consumes: YAML_TYPE,
    body: z.string(`must be YAML, sent as ${YAML_TYPE}`),
    reply: NO_CONTENT,
  },
  'DELETE /api/repositories/:name/config': { summary: 'Forget that config', reply: NO_CONTENT },
  'PUT /api/repositories/:name/remote': {
    summary: 'Say where commits are fetched from, and which branch nights follow',
    body: remoteRequestSchema,
    reply: remoteSchema,
  },
  'DELETE /api/repositories/:name/remote': { summary: 'Forget that remote', reply: NO_CONTENT },
  'GET /api/repositories/:name/targets': {
    summary:
      "Each target's health, and its verdict on the latest night or push to the default branch, or on an unfixed push",
    reply: targetListSchema,
  },
  'GET /api/repositories/:name/targets/:target/badge.svg': { summary: "A target's badge" },
});
