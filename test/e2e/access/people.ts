import { expect } from 'vitest';
import { startGithubLab } from '../../orchestrator/github/github-lab.ts';
import { eventually } from '../../orchestrator/test-lab.ts';
import { OAUTH_CLIENT } from '../../support/strict-oauth.ts';
import { visitorOf } from '../../support/visitor.ts';

/** A lab whose App can sign people in. */
export async function startLabWithPeople({ config = '', env = {} } = {}) {
  const client = {
    VKLAB_GITHUB_CLIENT_ID: OAUTH_CLIENT.id,
    VKLAB_GITHUB_CLIENT_SECRET: OAUTH_CLIENT.secret,
  };
  const world = await startGithubLab({ config, env: { ...client, ...env } });
  const { lab, github } = world;
  return Object.assign(world, {
    /** Goes to GitHub, agrees there, and gives the route that the browser is sent back to. */
    async consent(visitor, login, next = '/') {
      const { headers } = await visitor.call(`GET /auth/github?next=${encodeURIComponent(next)}`);
      const { pathname, search } = github.oauth.authorize(headers.get('location'), login);
      return `GET ${pathname}${search}`;
    },

    async signIn(login, next?) {
      const visitor = visitorOf(lab);
      const { headers } = await visitor.call(await world.consent(visitor, login, next));
      return Object.assign(visitor, { landedOn: decodeURIComponent(headers.get('location')) });
    },

    /** Sets the repository's privacy on GitHub, and waits for a poll to find it out. */
    async setPrivate(hidden) {
      github.repository.private = hidden;
      github.advance(301);
      const known = () => lab.sql('SELECT private FROM "GithubRepository"');
      await eventually(async () => expect(await known()).toEqual([{ private: hidden }]));
    },
  });
}
