import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, it } from 'vitest';
import { parseConfig } from '../../../core/config/config.ts';
import { digestOfAbsence, digestOfNight } from '../../../core/notices/digest.ts';
import { duplicateOf, issueMarker, issueOf } from '../../../core/notices/issue.ts';

const LAB = 'https://lab.example';
const AWKWARD =
  '*b* _i_ `c` <!channel> <http://a.example|x> [y](http://b.example) @team #12 :x: &\n# h';

function regression(text, rest = {}) {
  const commit = { id: 'a'.repeat(40), subject: text, author: text };
  return {
    id: 'r1',
    title: '2 cases of `MUL_MAT` fail',
    state: 'open',
    blame: { kind: 'commit', commit },
    acknowledgement: { note: text, by: text },
    places: [{ target: 'rtx', lineage: text, cases: 2, jobId: 'j1', fixedAt: null }],
    symptoms: [{ name: text }],
    finding: { summary: text, lines: [text, '```'] },
    command: text,
    fixedAt: null,
    ...rest,
  };
}
const night = (rest) => ({
  repository: 'org/ggml',
  runId: 'n1',
  commit: 'b'.repeat(40),
  regressions: [],
  worsened: ['r1'],
  untracked: [],
  unjudged: [],
  ...rest,
});
const nodesOf = (node) => [node, ...(node.children ?? []).flatMap(nodesOf)];

it('a digest says what broke, where and by whom, and nothing of a quiet night', () => {
  expect(digestOfNight(night({}), LAB)).toBeNull();
  const regressions = [regression('Tune'), regression('Old', { id: 'r0', state: 'fixed' })];
  const unjudged = ['a', 'b'].map((target) => ({ target, suite: 'ops', reason: 'No device.' }));
  expect(digestOfNight(night({ regressions, unjudged }), LAB).split('\n')).toEqual([
    'The night of `org/ggml` at `bbbbbbbbb`: <https://lab.example/runs/n1|open the run>',
    '*Worse*',
    '• 2 cases of `MUL_MAT` fail on `rtx`. *Commit aaaaaaaaa is to blame*: `Tune` by `Tune`. It was confirmed against its parent. <https://lab.example/regressions/r1|Details>',
    '*Fixed*',
    '• 2 cases of `MUL_MAT` fail on `rtx`. <https://lab.example/regressions/r0|Details>',
    '*Not judged*',
    '• `a` (ops) and `b` (ops): No device.',
  ]);
});

it("what people and programs wrote is no markup in Slack's text", () => {
  const missed = { state: 'missed', dueAt: '2027-03-02T03:00:00.000Z', reason: AWKWARD };
  const unjudged = [{ target: 'a', suite: 'ops', reason: AWKWARD }];
  const messages = [
    digestOfNight(night({ regressions: [regression(AWKWARD)], unjudged }), null),
    digestOfAbsence('org/ggml', [missed]),
  ];
  for (const message of messages) {
    expect(message).toContain('&lt;!channel&gt;');
    expect(message).not.toMatch(/[<>]|@\w|:\/\/|&(?!amp;|lt;|gt;)/);
    const outsideCode = message.replace(/`[^`\n]+`/g, '');
    expect(outsideCode).not.toMatch(/[`_#[]|\*b\*|:x:/);
  }
});

it("and none in an issue's Markdown", () => {
  const shapeOf = (text) =>
    nodesOf(fromMarkdown(issueOf(regression(text), LAB).body)).filter(
      ({ type }) => type !== 'inlineCode',
    );
  const markup = (nodes) => nodes.map(({ type }) => type).filter((type) => type !== 'text');
  expect(markup(shapeOf(AWKWARD))).toEqual(markup(shapeOf('plain')));
  const prose = shapeOf(AWKWARD).filter(({ type }) => type === 'text');
  expect(prose.map(({ value }) => value).join('')).not.toMatch(/@\w|#\d|:\/\//);
});

it('huge regressions and nights still fit', () => {
  const long = 'é'.repeat(100_000);
  const huge = regression(long, {
    title: long,
    symptoms: Array.from({ length: 29_000 }, (_, n) => ({ name: `ADD(n=${n})` })),
  });
  const { title, body } = issueOf(huge, LAB);
  expect(title.length).toBeLessThanOrEqual(256);
  expect(Buffer.byteLength(body)).toBeLessThanOrEqual(65_535);
  expect(body.startsWith(issueMarker('r1'))).toBe(true);
  expect(digestOfNight(night({ regressions: Array(50).fill(huge) }), LAB).length).toBeLessThan(
    16_000,
  );
});

it('a duplicate is closed with a live reference to the issue that it joins', () => {
  const { body, closedAs } = duplicateOf('r2', regression('x'), 7);
  expect(closedAs).toBe('not_planned');
  expect(body).toBe(`${issueMarker('r2')}This has the same cause as another regression: #7.\n`);
});

it('issues are off until the config asks for them', () => {
  expect(parseConfig('').notices).toEqual({ issues: false, labels: [] });
  expect(parseConfig('notices: { issues: True, labels: bug }').notices).toEqual({
    issues: true,
    labels: ['bug'],
  });
  expect(() => parseConfig('notices:\n  issue: true')).toThrow(/line 2.*did you mean `issues`/);
});
