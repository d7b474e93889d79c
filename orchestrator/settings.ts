import * as z from 'zod';
import { readVariables } from '../core/variables.ts';
import {
  BUCKET_VARIABLES,
  type BucketSettings,
  bucketSettingsOf,
} from './files/bucket-settings.ts';
import {
  GITHUB_VARIABLES,
  type GithubSettings,
  githubSettingsOf,
} from './github-client/settings.ts';
import {
  RETENTION_VARIABLES,
  type RetentionSettings,
  retentionSettingsOf,
} from './storage/retention-settings.ts';

const LOG_LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'] as const;
const DAY_SECONDS = 86_400;

export interface OrchestratorSettings {
  /** Without it, a private PostgreSQL runs in the data folder. */
  databaseUrl?: string;
  /** Without it, the queues live in PostgreSQL. */
  redisUrl?: string;
  /** Without it, logs, bundles and source live in the data folder. */
  bucket?: BucketSettings;
  host: string;
  /** 0 takes any free port. */
  port: number;
  leaseSeconds: number;
  /** How long a job waits when no connected device can take it. */
  deviceWaitSeconds: number;
  /** The time between two routine checks of a device. */
  checkSeconds: number;
  /** How long a builder may be away before agents build for themselves. */
  builderWaitSeconds: number;
  /** What one caller may ask of one route. */
  requestsPerSecond: number;
  logLevel: (typeof LOG_LEVELS)[number];
  /** Anyone may read the repositories that GitHub says are public. */
  publicRead: boolean;
  adminToken?: string;
  joinToken?: string;
  /** The Slack-compatible webhook that nights are told to. It is a secret. */
  digestUrl?: string;
  github: GithubSettings;
  retention: RetentionSettings;
}

function seconds(min: number, max: number): z.ZodType<number> {
  const error = `must be a number of seconds from ${min} to ${max}`;
  return z.coerce.number({ error }).min(min).max(max);
}

const token = z
  .string()
  .regex(/^[!-~]{16,512}$/, 'must be 16 to 512 ASCII characters with no space');

const webhook = z
  .url({ protocol: /^https?$/, error: 'must begin with http:// or https://' })
  .refine((url) => !/^\w+:\/\/[^/]*@/.test(url), 'must not hold a user or a password');

const variablesSchema = z
  .object({
    DATABASE_URL: z
      .url({ protocol: /^postgres(ql)?$/, error: 'must look like postgresql://USER@HOST/DATABASE' })
      .optional(),
    REDIS_URL: z
      .url({ protocol: /^rediss?$/, error: 'must look like redis://HOST:PORT' })
      .optional(),
    VKLAB_HOST: z.string().default('127.0.0.1'),
    VKLAB_PORT: z.coerce
      .number({ error: 'must be a port from 0 to 65535' })
      .int()
      .min(0)
      .max(65_535)
      .default(7420),
    VKLAB_LEASE_SECONDS: seconds(1, DAY_SECONDS).default(60),
    VKLAB_DEVICE_WAIT_SECONDS: seconds(0, 30 * DAY_SECONDS).default(600),
    VKLAB_CHECK_SECONDS: seconds(1, 30 * DAY_SECONDS).default(3600),
    VKLAB_BUILDER_WAIT_SECONDS: seconds(0, 30 * DAY_SECONDS).default(120),
    VKLAB_REQUESTS_PER_SECOND: z.coerce
      .number({ error: 'must be a number of at least 0.1' })
      .min(0.1)
      .default(100),
    VKLAB_LOG_LEVEL: z
      .string()
      .toLowerCase()
      .pipe(z.enum(LOG_LEVELS, `must be one of ${LOG_LEVELS.join(', ')}`))
      .default('info'),
    VKLAB_PUBLIC_READ: z.stringbool({ error: 'must be true or false' }).default(false),
    VKLAB_TOKEN: token.optional(),
    VKLAB_JOIN_TOKEN: token.optional(),
    VKLAB_DIGEST_URL: webhook.optional(),
    ...BUCKET_VARIABLES,
    ...GITHUB_VARIABLES,
    ...RETENTION_VARIABLES,
  })
  .refine((given) => !given.VKLAB_TOKEN || given.VKLAB_TOKEN !== given.VKLAB_JOIN_TOKEN, {
    path: ['VKLAB_JOIN_TOKEN'],
    error: 'must differ from VKLAB_TOKEN',
  });

/** Reads the orchestrator's settings. An error names the variable but never its value. */
export function readSettings(env: NodeJS.ProcessEnv): OrchestratorSettings {
  const data = readVariables(variablesSchema, env);
  return {
    databaseUrl: data.DATABASE_URL,
    redisUrl: data.REDIS_URL,
    bucket: bucketSettingsOf(data),
    host: data.VKLAB_HOST,
    port: data.VKLAB_PORT,
    leaseSeconds: data.VKLAB_LEASE_SECONDS,
    deviceWaitSeconds: data.VKLAB_DEVICE_WAIT_SECONDS,
    checkSeconds: data.VKLAB_CHECK_SECONDS,
    builderWaitSeconds: data.VKLAB_BUILDER_WAIT_SECONDS,
    requestsPerSecond: data.VKLAB_REQUESTS_PER_SECOND,
    logLevel: data.VKLAB_LOG_LEVEL,
    publicRead: data.VKLAB_PUBLIC_READ,
    adminToken: data.VKLAB_TOKEN,
    joinToken: data.VKLAB_JOIN_TOKEN,
    digestUrl: data.VKLAB_DIGEST_URL,
    github: githubSettingsOf(data),
    retention: retentionSettingsOf(data),
  };
}
