import escapeHtml from 'escape-html';
import type { FastifyInstance } from 'fastify';
import { ADMINS, administering, PUBLIC } from '../../access/rules.ts';
import { adoptApp, createSetupLink, manifestForm } from '../../github/app-setup.ts';
import {
  allowRepository,
  denyRepository,
  listAppRepositories,
} from '../../github/served-repositories.ts';
import type { Lab } from '../../lab.ts';
import { serve } from '../serve.ts';

/** The address holds a secret. */
const PRIVATE = { 'cache-control': 'no-store', 'referrer-policy': 'no-referrer' };

export function githubRoutes(app: FastifyInstance, lab: Lab): void {
  serve(app, 'POST /api/github/setup', administering('set-up-github'), ({ body }) =>
    createSetupLink(lab, body),
  );

  // A browser sends no token, so the next two pages check the secret in an admin's link.
  serve(app, 'GET /github/setup', PUBLIC, async ({ query, protocol, host }, reply) => {
    const form = await manifestForm(lab, query.state, `${protocol}://${host}`);
    return reply.headers(PRIVATE).type('text/html; charset=utf-8').send(setupPage(form));
  });

  serve(app, 'GET /github/created', PUBLIC, async ({ query }, reply) =>
    reply.headers(PRIVATE).redirect(await adoptApp(lab, query.state, query.code)),
  );

  serve(app, 'GET /api/github/repositories', ADMINS, async () => ({
    repositories: await listAppRepositories(lab),
  }));

  serve(
    app,
    'PUT /api/github/repositories/:name',
    administering('allow-repository'),
    ({ params }) => allowRepository(lab, params.name),
  );

  serve(
    app,
    'DELETE /api/github/repositories/:name',
    administering('deny-repository'),
    ({ params }) => denyRepository(lab, params.name),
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
