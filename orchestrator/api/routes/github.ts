import escapeHtml from 'escape-html';
import * as z from 'zod';
import { setupLinkSchema, setupRequestSchema } from '../../../core/protocol/github.ts';
import { administering, PUBLIC } from '../../access/rules.ts';
import {
  adoptApp,
  CREATED_PATH,
  createSetupLink,
  manifestForm,
  SETUP_PATH,
} from '../../github/app-setup.ts';
import type { Lab } from '../../lab.ts';
import type { Api } from '../api.ts';

const tags = ['github'];
const linked = z.object({
  state: z.string().regex(/^[0-9a-f]{64}$/, 'must be as the link had it'),
});
const created = linked.extend({ code: z.string().regex(/^[\w-]{1,256}$/) });

/** The address holds a secret. */
const PRIVATE = { 'cache-control': 'no-store', 'referrer-policy': 'no-referrer' };

/** A browser sends no token, so the two pages go by the secret in an admin's link. */
export function githubSetupRoutes(app: Api, lab: Lab): void {
  app.post(
    '/api/github/setup',
    {
      config: administering('set-up-github'),
      schema: {
        tags,
        summary: 'Get a link that makes the GitHub App',
        body: setupRequestSchema,
        response: { 201: setupLinkSchema },
      },
    },
    async ({ body }, reply) => reply.status(201).send(await createSetupLink(lab, body)),
  );

  app.get(
    SETUP_PATH,
    { config: PUBLIC, schema: { tags, summary: 'The page behind that link', querystring: linked } },
    async ({ query, protocol, host }, reply) => {
      const form = await manifestForm(lab, query.state, `${protocol}://${host}`);
      return reply.headers(PRIVATE).type('text/html; charset=utf-8').send(setupPage(form));
    },
  );

  app.get(
    CREATED_PATH,
    {
      config: PUBLIC,
      schema: { tags, summary: 'Where GitHub sends back to', querystring: created },
    },
    async ({ query }, reply) =>
      reply.headers(PRIVATE).redirect(await adoptApp(lab, query.state, query.code)),
  );
}

function setupPage({ action, manifest }: { action: string; manifest: string }): string {
  return `<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width">
<title>Connect vklab to GitHub</title>
<body style="font: 1rem/1.5 system-ui; max-width: 36rem; margin: 4rem auto; padding: 0 1rem">
<h1>Connect vklab to GitHub</h1>
<p>GitHub will ask you to name the App, and then to choose its repositories.
The App can read their code, write checks, and comment on pull requests. It can't push.</p>
<p>Then name each repository to the lab with <code>vklab github allow OWNER/NAME</code>.
The App is public, so that outside collaborators can sign in, but the lab serves no other repository.</p>
<form method="post" action="${escapeHtml(action)}">
<input type="hidden" name="manifest" value="${escapeHtml(manifest)}">
<button>Create the App on GitHub</button>
</form>
</html>`;
}
