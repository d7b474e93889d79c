import { createHash, randomUUID } from 'node:crypto';

export const OAUTH_CLIENT = { id: 'Iv1.client', secret: 'client-secret' };

/** The sign-in of a GitHub App. A code works once, for its client, its callback and its verifier. */
export function strictOauth() {
  const grants = new Map();
  const oauth = {
    /** A login's id. Changing one hands the login to another person. */
    ids: { maintainer: 1, owner: 2, reader: 3, stranger: 4 },
    /** Who holds each token. */
    users: new Map(),

    authorize(url, login) {
      const asked = Object.fromEntries(new URL(url).searchParams);
      const code = randomUUID();
      grants.set(code, { ...asked, login });
      return new URL(`?${new URLSearchParams({ code, state: asked.state })}`, asked.redirect_uri);
    },

    exchange({ client_id, client_secret, code, code_verifier = '', redirect_uri }) {
      const grant = grants.get(code);
      grants.delete(code);
      const challenge = createHash('sha256').update(code_verifier).digest('base64url');
      const fits =
        [client_id, grant?.client_id].every((id) => id === OAUTH_CLIENT.id) &&
        client_secret === OAUTH_CLIENT.secret &&
        grant.redirect_uri === redirect_uri &&
        grant.code_challenge === challenge;
      if (!fits) return { error: 'bad_verification_code', error_description: 'The code is wrong.' };
      const token = `ghu_${randomUUID()}`;
      oauth.users.set(token, { id: oauth.ids[grant.login], login: grant.login });
      return { access_token: token };
    },
  };
  return oauth;
}
