import { createPrivateKey } from 'node:crypto';
import * as z from 'zod';
import { InputError } from '../../core/errors.ts';

export interface AppCredentials {
  id: number;
  privateKey: string;
  /** Null for an App with no webhook. */
  webhookSecret: string | null;
  /** Without these two, nobody can sign in with GitHub. */
  clientId: string | null;
  clientSecret: string | null;
}

export interface GithubSettings {
  apiUrl: string;
  /** Where its pages and its git repositories are. */
  webUrl: string;
  /** Where GitHub and people reach the lab. */
  publicUrl: string | null;
  /** Without them, those that the manifest flow stored. */
  credentials: AppCredentials | null;
  /** In lower case. The lab serves these, and those that an admin allows. */
  repositories: string[];
  pollSeconds: number;
}

const address = z
  .url({ protocol: /^https?$/, error: 'must begin with http:// or https://' })
  .transform((text) => new URL(text))
  .transform(({ origin, pathname }) => origin + pathname.replace(/\/+$/, ''))
  .optional();

const privateKey = z.string().transform((text, context) => {
  try {
    // A variable often has to hold the key on one line.
    const key = createPrivateKey(text.replaceAll('\\n', '\n'));
    return key.export({ type: 'pkcs8', format: 'pem' }).toString();
  } catch {
    context.addIssue("must hold the text of the App's .pem file");
    return z.NEVER;
  }
});

export const GITHUB_VARIABLES = {
  VKLAB_PUBLIC_URL: address,
  VKLAB_GITHUB_URL: address,
  VKLAB_GITHUB_API_URL: address,
  VKLAB_GITHUB_APP_ID: z.coerce.number({ error: 'must be a number' }).int().positive().optional(),
  VKLAB_GITHUB_PRIVATE_KEY: privateKey.optional(),
  VKLAB_GITHUB_WEBHOOK_SECRET: z.string().optional(),
  VKLAB_GITHUB_CLIENT_ID: z.string().optional(),
  VKLAB_GITHUB_CLIENT_SECRET: z.string().optional(),
  VKLAB_GITHUB_REPOSITORIES: z.string().optional(),
  VKLAB_GITHUB_POLL_SECONDS: z.coerce
    .number({ error: 'must be a number of seconds from 1 to 86400' })
    .min(1)
    .max(86_400)
    .default(60),
};

export function githubSettingsOf(
  given: z.infer<z.ZodObject<typeof GITHUB_VARIABLES>>,
): GithubSettings {
  const { VKLAB_GITHUB_APP_ID: id, VKLAB_GITHUB_PRIVATE_KEY: key } = given;
  const webhookSecret = given.VKLAB_GITHUB_WEBHOOK_SECRET ?? null;
  const clientId = given.VKLAB_GITHUB_CLIENT_ID ?? null;
  const clientSecret = given.VKLAB_GITHUB_CLIENT_SECRET ?? null;
  if (!clientId !== !clientSecret) {
    throw new InputError(
      'Set both VKLAB_GITHUB_CLIENT_ID and VKLAB_GITHUB_CLIENT_SECRET, or neither.',
    );
  }
  if ((id || key || webhookSecret || clientId) && !(id && key)) {
    throw new InputError('An App needs both VKLAB_GITHUB_APP_ID and VKLAB_GITHUB_PRIVATE_KEY.');
  }
  return {
    ...addressesOf(given.VKLAB_GITHUB_URL, given.VKLAB_GITHUB_API_URL),
    publicUrl: given.VKLAB_PUBLIC_URL ?? null,
    credentials: id && key ? { id, privateKey: key, webhookSecret, clientId, clientSecret } : null,
    repositories: given.VKLAB_GITHUB_REPOSITORIES?.toLowerCase().split(/[\s,]+/) ?? [],
    pollSeconds: given.VKLAB_GITHUB_POLL_SECONDS,
  };
}

const GITHUB_COM = { webUrl: 'https://github.com', apiUrl: 'https://api.github.com' };

/** Either address gives the other, so that one server's tokens never go to another. */
function addressesOf(web: string | undefined, api: string | undefined): typeof GITHUB_COM {
  if (web && api) return { webUrl: web, apiUrl: api };
  if (web && web !== GITHUB_COM.webUrl) return { webUrl: web, apiUrl: `${web}/api/v3` };
  if (api && api !== GITHUB_COM.apiUrl) return { webUrl: new URL(api).origin, apiUrl: api };
  return GITHUB_COM;
}
