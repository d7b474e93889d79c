import { expect } from 'vitest';
import { commit, git } from '../../support/git.ts';
import { APP_ID, PRIVATE_KEY, startStrictGithub } from '../../support/strict-github.ts';
import { scratchFolder } from '../../support/vklab.ts';
import { deliver, signed, WEBHOOK_SECRET } from '../../support/webhooks.ts';
import { script } from '../scripted-judge.ts';
import { eventually, GGML, startLab } from '../test-lab.ts';

export const BACKEND = 'src/ggml-vulkan/ggml-vulkan.cpp';

const APP = {
  VKLAB_GITHUB_APP_ID: String(APP_ID),
  VKLAB_GITHUB_PRIVATE_KEY: PRIVATE_KEY,
  VKLAB_GITHUB_WEBHOOK_SECRET: WEBHOOK_SECRET,
};

/** A real lab, a strict GitHub with a real repository, and what people do there. */
export async function startGithubLab({ config = '', env = {}, app = APP, backend } = {}) {
  const folder = await scratchFolder();
  await git(folder, 'init', '--quiet', '--initial-branch=main');
  await commit(folder, { ...GGML, 'vklab.yml': config, [BACKEND]: 'one\n' });
  const github = await startStrictGithub(folder);
  const usual = {
    VKLAB_GITHUB_URL: github.url,
    VKLAB_PUBLIC_URL: 'http://lab.invalid',
    VKLAB_GITHUB_REPOSITORIES: 'org/ggml',
  };
  const lab = await startLab({ backend, env: { ...usual, ...app, ...env }, now: github.now });

  const delivery = (event, payload, by = 'maintainer') => {
    const origin = {
      repository: github.repository,
      installation: { id: 7 },
      sender: { login: by },
    };
    return signed(event, JSON.stringify({ ...origin, ...payload }));
  };
  const world = {
    lab,
    github,
    folder,
    delivery,
    /** While this is a list, deliveries go into it and not to the lab. */
    held: null,

    async tell(event, payload, by?) {
      const made = delivery(event, payload, by);
      if (world.held) world.held.push(made);
      else expect(await deliver(lab.server.url, made)).toMatchObject({ status: 202 });
    },

    async commitOn(branch, files, from = branch) {
      await git(folder, 'checkout', '--quiet', '-B', branch, from);
      return commit(folder, files);
    },

    change(pull, action, changes, by = pull.user.login) {
      Object.assign(pull, changes, { updated_at: new Date(github.now()).toISOString() });
      return world.tell('pull_request', { action, pull_request: pull }, by);
    },

    async open({ files, by = 'maintainer', fork = by !== 'maintainer', from = 'main' } = {}) {
      const number = github.pulls.length + 1;
      const ref = `topic-${number}`;
      const sha = await world.commitOn(ref, files ?? { [BACKEND]: `${ref}\n` }, from);
      const head = { sha, ref, repo: { full_name: fork ? `${by}/ggml` : 'org/ggml' } };
      const pull = { number, state: 'open', user: { login: by }, head, base: { ref: 'main' } };
      const opening = world.change(pull, 'opened', {});
      github.pulls.push(pull);
      await opening;
      return pull;
    },

    async push(pull, { files = { [BACKEND]: `${github.nextId()}\n` }, by } = {}) {
      const sha = await world.commitOn(pull.head.ref, files);
      await world.change(pull, 'synchronize', { head: { ...pull.head, sha } }, by);
    },

    say({ number }, body, by = 'maintainer') {
      const comment = github.addComment(number, { login: by, type: 'User' }, { body });
      const issue = { number, pull_request: {} };
      return world.tell('issue_comment', { action: 'created', issue, comment }, by);
    },

    checksOn: (sha) => github.checks.filter(({ head_sha }) => head_sha === sha),

    /** Waits for the latest check of that name on a commit to look like this. */
    check: (sha, shape, name = 'vklab') =>
      eventually(() => {
        const check = world.checksOn(sha).findLast((each) => each.name === name);
        expect(check).toMatchObject(shape);
        return check;
      }),

    ownComments: () => github.comments.filter(({ user }) => user.type === 'Bot'),

    comment: (text) =>
      eventually(() => {
        expect(world.ownComments()).toMatchObject([{ body: expect.stringContaining(text) }]);
        return world.ownComments()[0].body;
      }),

    handled: () =>
      eventually(async () => {
        expect(await lab.sql('SELECT id FROM "Event" WHERE "dueAt" IS NOT NULL')).toEqual([]);
      }),

    /** Lets the clock run until the lab has nothing more to tell. */
    published: (secondsPerStep = 5) =>
      eventually(async () => {
        github.advance(secondsPerStep);
        const waiting = await lab.sql(`
          SELECT id FROM "Event" WHERE "dueAt" IS NOT NULL AND id NOT LIKE 'branches/%'
          UNION SELECT id FROM "Report" WHERE NOT settled
          UNION SELECT id FROM "Subject" WHERE revision > published`);
        expect(waiting).toEqual([]);
      }),

    async runs() {
      await world.handled();
      return Promise.all((await lab.sql('SELECT id FROM "Run" ORDER BY id')).map(lab.run));
    },
  };
  return world;
}

export const titled = (pattern) => ({ output: { title: expect.stringMatching(pattern) } });

export function brokenBuild(line) {
  const failure = { kind: 'build-failure', summary: '', advice: [], lines: [line] };
  const head = { seconds: 1, cached: false, libraryBytes: 0, untested: [], failure };
  return script('regression', { builds: { head } });
}
