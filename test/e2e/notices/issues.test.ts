import { expect, test } from 'vitest';
import { readSettings } from '../../../orchestrator/settings.ts';
import { configOf, startNightLab } from '../../orchestrator/nightly/night-lab.ts';
import { eventually } from '../../orchestrator/test-lab.ts';
import { APP_ID, PRIVATE_KEY, startStrictGithub } from '../../support/strict-github.ts';

const wanting = (issues) => configOf({}, { notices: { issues, labels: ['regression'] } });

/** A lab that has had one good night, and whose clock is that of its GitHub. */
async function startIssueLab(issues = true) {
  const lab = await startNightLab({ config: wanting(issues) });
  const github = await startStrictGithub(lab.origin);
  const settings = readSettings({
    VKLAB_GITHUB_URL: github.url,
    VKLAB_GITHUB_REPOSITORIES: 'org/ggml',
    VKLAB_GITHUB_APP_ID: String(APP_ID),
    VKLAB_GITHUB_PRIVATE_KEY: PRIVATE_KEY,
  });
  Object.assign(lab.options, { github: settings.github, now: github.now });
  await lab.restart();
  await lab.serve();
  await lab.night();

  /** Lets the clock run until the check holds. */
  const inTime = (check) =>
    eventually(() => {
      github.advance(1);
      return check();
    });
  return {
    lab,
    github,
    inTime,
    issuesLike: (shape) => inTime(() => expect(github.issues).toMatchObject(shape)),

    /** A night at a new commit, followed up to its end. */
    async nightAfter(behaviour, files?) {
      const sha = await lab.commit(behaviour, files);
      const run = await lab.night();
      return eventually(async () => {
        const { body } = await lab.call(`GET /api/runs/${run.id}/regressions`);
        expect(body.settled).toBe(true);
        return { sha, run, regressions: body.regressions };
      });
    },
  };
}

test('a regression has one issue through a 502 and a rate limit, until the fix closes it', async () => {
  const { lab, github, nightAfter, issuesLike } = await startIssueLab();
  const limited = { status: 429, quietSeconds: 60, headers: () => ({ 'retry-after': '60' }) };
  github.faults.push(
    { on: /POST .*\/issues$/, status: 502, applied: true },
    { on: /PATCH .*\/issues\//, ...limited },
  );
  const { sha, regressions } = await nightAfter({ broken: ['SCALE'] });
  const title = `3 cases of \`SCALE\` fail since ${sha.slice(0, 9)}`;
  await issuesLike([
    { title, labels: ['regression'], body: expect.stringContaining('SCALE(type=f32,n=2)') },
  ]);
  // Someone copies it, marker and all, before the lab has looked for its own.
  const [own] = github.issues;
  const copy = { ...own, number: 1, user: { login: 'reader', type: 'User' } };
  github.issues.push({ ...copy });

  await lab.call(`POST /api/regressions/${regressions[0].id}/acknowledge`, {
    note: 'A driver bug.',
  });
  await issuesLike([{ state: 'open', body: expect.stringContaining('A driver bug.') }, copy]);
  expect(github.faults).toEqual([]);
  const writes = github.writes.length;
  await nightAfter({ broken: ['SCALE'] });
  await nightAfter({});
  await issuesLike([{ state: 'closed', state_reason: 'completed' }, copy]);
  expect(github.writes).toHaveLength(writes + 1);

  // As when its cause shows on a target that was away.
  await lab.sql(`UPDATE "Regression" SET state = 'open', "fixedAt" = NULL, "updatedAt" = now()`);
  await issuesLike([{ state: 'open' }, copy]);
});

test('issues wait until they are asked for, and leave what people closed or deleted', async () => {
  const { lab, github, nightAfter, issuesLike, inTime } = await startIssueLab(false);
  await nightAfter({ broken: ['SCALE'] });
  const broken = ['SCALE', 'ROLL'];
  await nightAfter({ broken });
  expect(github.writes).toEqual([]);

  github.faults.push({ on: /POST .*\/issues$/, status: 403, message: 'Resource not accessible' });
  await nightAfter({ broken }, { 'vklab.yml': wanting(true) });
  await issuesLike([{ state: 'open' }, { state: 'open' }]);
  const deleted = github.issues.pop();
  github.issues[0].state = 'closed';
  for (const { id } of (await lab.call('GET /api/regressions')).body.regressions) {
    await lab.call(`POST /api/regressions/${id}/acknowledge`, { note: 'Known.' });
  }
  const behind = `SELECT id FROM "Regression" JOIN "Issue" ON id = "regressionId" WHERE "toldUpTo" <> "updatedAt"`;
  await inTime(async () => expect(await lab.sql(behind)).toEqual([]));
  expect(github.issues).toMatchObject([
    { state: 'closed', body: expect.stringContaining('Known.') },
  ]);

  // As when a second search finds that the two have one cause.
  await lab.sql(
    `UPDATE "Regression" SET "mergedIntoId" = "regressionId", "updatedAt" = now()
     FROM "Issue" WHERE number = $1 AND id <> "regressionId"`,
    [deleted.number],
  );
  const body = expect.stringContaining(`#${deleted.number}`);
  await issuesLike([{ state_reason: 'not_planned', body }]);
});
