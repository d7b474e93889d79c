import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { createEmulator } from 'emulate';
import getPort from 'get-port';
import { Octokit } from 'octokit';
import { expect, onTestFinished } from 'vitest';
import { serveGit } from '../../support/git-server.ts';
import type { MiniGgml } from '../../support/mini-ggml.ts';
import { deliver, signed, WEBHOOK_SECRET } from '../../support/webhooks.ts';

export const WHERE = { owner: 'maintainer', repo: 'ggml' };

function seedFor(labUrl: string) {
  const app = {
    app_id: 41,
    slug: 'vklab',
    name: 'vklab',
    permissions: { checks: 'write', pull_requests: 'write', contents: 'read', issues: 'read' },
    events: ['pull_request', 'issue_comment', 'push'],
    webhook_url: `${labUrl}/api/github/webhook`,
    webhook_secret: WEBHOOK_SECRET,
    installations: [{ installation_id: 7, account: 'maintainer', repository_selection: 'all' }],
  };
  const repos = [{ owner: 'maintainer', name: 'ggml' }];
  return {
    tokens: { personal: { login: 'maintainer', scopes: ['repo'] } },
    github: { users: [{ login: 'maintainer' }], repos, apps: [app] },
  };
}

/**
 * The `emulate` package's GitHub, which checks the App's key and permissions and sends the webhooks.
 * A server in front adds what it lacks: git's protocol, the installation's list of repositories, and a
 * pull request that follows its branch.
 */
export async function startEmulatedGithub(repo: MiniGgml, labUrl: string) {
  const port = await getPort({ host: '127.0.0.1' });
  const api = `http://127.0.0.1:${port}`;
  const emulator = await createEmulator({ service: 'github', port, seed: seedFor(labUrl) });
  const quick = { throttle: { enabled: false }, retry: { enabled: false } };
  const { rest } = new Octokit({ baseUrl: api, auth: 'personal', ...quick });

  const front = createServer(async (request, response) => {
    const { url, method, headers } = request;
    if (url.includes('.git/')) return serveGit(repo.folder, request, response);
    if (url.startsWith('/installation/repositories')) {
      const repositories = [(await rest.repos.get(WHERE)).data];
      response.writeHead(200, { 'content-type': 'application/json' });
      return response.end(JSON.stringify({ total_count: 1, repositories }));
    }
    const body = method === 'GET' ? undefined : await buffer(request);
    const passed = { authorization: headers.authorization, 'content-type': 'application/json' };
    const reply = await fetch(api + url, { method, body, headers: passed });
    const content = await reply.json();
    if (content.head) content.head.sha = await repo.git('rev-parse', content.head.ref);
    response.writeHead(reply.status, { 'content-type': 'application/json' });
    response.end(JSON.stringify(content));
  });
  await once(front.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(async () => {
    front.close().closeAllConnections();
    await emulator.close();
  });

  /** The emulator hashes as git does, so a commit that is sent to it keeps its id. */
  async function push(branch: string) {
    const tree = [];
    for (const entry of (await repo.git('ls-tree', '-r', branch)).split('\n')) {
      const [mode, type, sha, path] = entry.split(/\s/);
      tree.push({ mode, type, path, content: `${await repo.git('cat-file', 'blob', sha)}\n` });
    }
    const facts = await repo.git('log', '-1', '--format=%H|%P|%an|%ae|%aI|%cI|%s', branch);
    const [sha, parent, name, email, authored, committed, message] = facts.split('|');
    const { data } = await rest.git.createCommit({
      ...WHERE,
      message,
      tree: (await rest.git.createTree({ ...WHERE, tree })).data.sha,
      parents: parent ? [parent] : [],
      author: { name, email, date: authored },
      committer: { name, email, date: committed },
    });
    expect(data.sha).toBe(sha);
    await rest.git
      .updateRef({ ...WHERE, ref: `heads/${branch}`, sha, force: true })
      .catch(() => rest.git.createRef({ ...WHERE, ref: `refs/heads/${branch}`, sha }));
    return sha;
  }

  function synchronize({ number, base, user }, sha) {
    const origin = { repository: base.repo, installation: { id: 7 }, sender: user };
    const payload = { action: 'synchronize', pull_request: { number, head: { sha } }, ...origin };
    return deliver(labUrl, signed('pull_request', JSON.stringify(payload)));
  }

  const url = `http://127.0.0.1:${front.address().port}`;
  const variables = {
    VKLAB_GITHUB_URL: url,
    VKLAB_GITHUB_API_URL: url,
    VKLAB_GITHUB_REPOSITORIES: 'maintainer/ggml',
    VKLAB_GITHUB_APP_ID: '41',
    VKLAB_GITHUB_PRIVATE_KEY: emulator.generatedSecrets[0].value,
    VKLAB_GITHUB_WEBHOOK_SECRET: WEBHOOK_SECRET,
  };
  return { rest, push, synchronize, variables };
}
