import { createHash } from 'node:crypto';
import * as z from 'zod';
import { pathOf } from '../../core/api/http-request.ts';
import { InputError, messageOf } from '../../core/errors.ts';
import { hashOf } from '../identity/secrets.ts';
import type { Lab } from '../lab.ts';
import type { Person } from '../store/generated/client.ts';

/** One attempt to sign in. Only the browser that began it has the verifier, in a cookie. */
export interface OAuthFlow {
  verifier: string;
  /** Where the browser reaches the lab. */
  origin: string;
}

interface Client {
  client_id: string;
  client_secret: string;
}

/** GitHub tells of a failure with status 200. */
const exchangeSchema = z.object({
  access_token: z.string().optional(),
  error_description: z.string().default('it gave no token'),
});

export async function oauthClientOf({ github }: Lab): Promise<Client | null> {
  const { clientId, clientSecret } = (await github.credentials()) ?? {};
  return clientId && clientSecret ? { client_id: clientId, client_secret: clientSecret } : null;
}

async function requireClient(lab: Lab): Promise<Client> {
  const client = await oauthClientOf(lab);
  if (client) return client;
  throw new InputError('This lab has no GitHub App that can sign people in. Use a token.');
}

export const stateOf = ({ verifier }: OAuthFlow): string => hashOf(`state ${verifier}`);

function callbackOf({ github }: Lab, { origin }: OAuthFlow): string {
  return (github.settings.publicUrl ?? origin) + pathOf('GET /auth/github/callback');
}

export async function authorizationUrl(lab: Lab, flow: OAuthFlow): Promise<string> {
  const query = new URLSearchParams({
    client_id: (await requireClient(lab)).client_id,
    redirect_uri: callbackOf(lab, flow),
    state: stateOf(flow),
    code_challenge: createHash('sha256').update(flow.verifier).digest('base64url'),
    code_challenge_method: 'S256',
  });
  return `${lab.github.settings.webUrl}/login/oauth/authorize?${query}`;
}

/** The user whom GitHub gave this code. Their token is used only to ask that, and is not kept. */
export async function userOfCode(
  lab: Lab,
  flow: OAuthFlow,
  code: string,
): Promise<Pick<Person, 'id' | 'login'>> {
  const client = await requireClient(lab);
  const octokit = lab.github.anonymous();
  try {
    const { data } = await octokit.request('POST /login/oauth/access_token', {
      baseUrl: lab.github.settings.webUrl,
      headers: { accept: 'application/json' },
      ...client,
      code,
      code_verifier: flow.verifier,
      redirect_uri: callbackOf(lab, flow),
    });
    const { access_token: token, error_description: reason } = exchangeSchema.parse(data);
    if (!token) throw new Error(reason);
    const headers = { authorization: `Bearer ${token}` };
    const { data: user } = await octokit.request('GET /user', { headers });
    return { id: BigInt(user.id), login: user.login };
  } catch (error) {
    throw new InputError(`GitHub did not sign you in: ${messageOf(error)}`);
  }
}
