import { randomBytes } from 'node:crypto';
import { httpRequestOf, pathOf } from '../../core/api/http-request.ts';
import { InputError, messageOf } from '../../core/errors.ts';
import type { SetupLink, SetupRequest } from '../../core/protocol/github.ts';
import { hashOf } from '../identity/secrets.ts';
import type { Lab } from '../lab.ts';
import { RequestRefusal } from '../refusal.ts';
import type { SetupLink as LinkRow } from '../store/generated/client.ts';

/** GitHub gives the flow as long. */
const LINK_MS = 3600_000;

const PERMISSIONS = {
  checks: 'write',
  // For the comment.
  pull_requests: 'write',
  contents: 'read',
  // To be told of comments, and for the issues of tracked regressions.
  issues: 'write',
  merge_queues: 'read',
  metadata: 'read',
};

/** An App that writes checks gets their events without asking. */
const EVENTS = ['pull_request', 'issue_comment', 'merge_group', 'push', 'repository'];

export async function createSetupLink(lab: Lab, request: SetupRequest): Promise<SetupLink> {
  const { db, github } = lab;
  if (github.settings.credentials) {
    throw new InputError(
      "The lab's App is set by VKLAB_GITHUB_APP_ID. Unset that to make another.",
    );
  }
  if (!request.replace && (await github.credentials())) {
    throw new InputError('The lab already has a GitHub App. To make another, add --replace.');
  }
  const secret = randomBytes(32).toString('hex');
  const expiresAt = new Date(github.now() + LINK_MS);
  await db.setupLink.create({
    data: { hash: hashOf(secret), organisation: request.organisation, expiresAt },
  });
  return {
    path: pathOf('GET /github/setup', { query: { state: secret } }),
    publicUrl: github.settings.publicUrl,
    expiresAt: expiresAt.toISOString(),
  };
}

async function liveLink({ db, github }: Lab, secret: string): Promise<LinkRow> {
  const link = await db.setupLink.findFirst({
    where: { hash: hashOf(secret), expiresAt: { gt: new Date(github.now()) } },
  });
  if (link) return link;
  throw new RequestRefusal(
    404,
    'This link is used up or too old. "vklab github setup" makes a new one.',
  );
}

/** What the browser, which reaches the lab at `origin`, is to post to GitHub. */
export async function manifestForm(
  lab: Lab,
  secret: string,
  origin: string,
): Promise<{ action: string; manifest: string }> {
  const { organisation, hash } = await liveLink(lab, secret);
  const { webUrl, publicUrl } = lab.github.settings;
  const home = publicUrl ?? origin;
  const webhook = publicUrl && {
    hook_attributes: { url: publicUrl + pathOf('POST /api/github/webhook') },
    default_events: EVENTS,
  };
  const manifest = {
    // A name must be the only one on GitHub, which lets the person change it.
    name: `vklab-${hash.slice(0, 6)}`,
    description: 'Tests pull requests on real GPUs.',
    url: home,
    // GitHub adds the query.
    redirect_url: home + httpRequestOf('GET /github/created').path,
    callback_urls: [home + pathOf('GET /auth/github/callback')],
    // Outside collaborators can't sign in through a private App. Installing it gives nobody anything.
    public: true,
    default_permissions: PERMISSIONS,
    ...webhook,
  };
  const owner = organisation ? `/organizations/${organisation}` : '';
  const action = `${webUrl}${owner}/settings/apps/new?state=${secret}`;
  return { action, manifest: JSON.stringify(manifest) };
}

/** Keeps the App that GitHub has made, and gives the page on which to install it. */
export async function adoptApp(lab: Lab, secret: string, code: string): Promise<string> {
  const { db, github } = lab;
  await liveLink(lab, secret);
  const { data: app } = await github
    .anonymous()
    .rest.apps.createFromManifest({ code })
    .catch((error: unknown) => {
      throw new InputError(`GitHub did not hand over the App: ${messageOf(error)}`);
    });
  const slug = app.slug ?? app.name;
  const secrets = {
    privateKey: app.pem,
    webhookSecret: app.webhook_secret,
    clientId: app.client_id,
    clientSecret: app.client_secret,
  };
  await db.$transaction([
    db.setupLink.deleteMany(),
    db.githubApp.deleteMany(),
    db.githubApp.create({ data: { id: app.id, slug, ...secrets } }),
  ]);
  lab.log.info({ app: slug }, 'A GitHub App was made');
  return `${app.html_url}/installations/new`;
}
