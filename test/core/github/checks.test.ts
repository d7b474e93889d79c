import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, test } from 'vitest';
import { buildAnnotations } from '../../../core/github/annotations.ts';
import { checksOf, renderCheck } from '../../../core/github/checks.ts';
import { renderComment } from '../../../core/github/comment.ts';
import { dueChecks } from '../../../core/github/pending-updates.ts';
import { code, heading, list, paragraph } from '../../../core/reports/document.ts';
import { fitMarkdown } from '../../../core/reports/truncate-markdown.ts';
import { job, report } from './reports.ts';

const OPTIONAL = { required: false };

test.each([
  ['success', [job('a', 'pass'), job('b', 'regression', OPTIONAL), job('c', null, OPTIONAL)]],
  ['failure', [job('a', 'unjudged'), job('b', 'regression')]],
  ['action_required', [job('a', 'pass'), job('b', 'unjudged')]],
  ['action_required', [], 'done'],
  ['cancelled', [job('a', 'pass'), job('b', null)], 'cancelled'],
  ['neutral', [job('a', null, OPTIONAL)]],
  [undefined, [job('a', 'pass'), job('b', null)]],
  [undefined, []],
])('the main check concludes %s (%#)', (conclusion, jobs, state?) => {
  expect(renderCheck(checksOf(report(jobs, { state }))[0]).conclusion).toBe(conclusion);
});

const nodesOf = (node) => [node, ...(node.children ?? []).flatMap(nodesOf)];

function failing(target, text, groups) {
  const finding = { kind: 'wrong-result', summary: text, lines: [text, text], advice: [text] };
  const explanations = Array.from({ length: groups }, (_, index) => ({
    change: 'regressed',
    title: `${target} ${index} ${text}`,
    cases: [text, text],
    base: null,
    head: null,
    finding,
    cures: null,
    command: text,
  }));
  const device = { name: 'The GPU', software: false };
  return job(target, 'regression', { reason: text, explanations, device, notes: [text] });
}

const HOSTILE = ['@all', '#1', '`', '```', '\n', '|', '<img>', '[a](//b)', '😀', '語', '\\', '# '];

test('any result fits, stays text, and keeps its verdict, device and link', () => {
  const texts = fc.array(fc.constantFrom(...HOSTILE), { minLength: 1 }).map((it) => it.join(''));
  const sizes = fc.constantFrom([1, 1, 1], [2, 12, 30], [1, 1, 4000], [30, 1, 10]);
  const property = fc.property(texts, sizes, (text, [targets, groups, repeats]) => {
    const jobs = Array.from({ length: targets }, (_, index) =>
      failing(`t${index}`, text.repeat(repeats), groups),
    );
    const current = report(jobs);
    const { title, summary } = renderCheck(checksOf(current)[0]).output;
    expect(title.length).toBeLessThan(256);
    const comment = renderComment({ reply: text, current, experiments: [] });
    for (const markdown of [summary, comment]) {
      expect(Buffer.byteLength(markdown)).toBeLessThanOrEqual(65_535);
      expect(markdown.isWellFormed()).toBe(true);
      expect(markdown).toMatch(/^## Regression.*Device: `The GPU`/ms);
    }
    const nodes = nodesOf(fromMarkdown(summary));
    const ofType = (...types) => nodes.filter(({ type }) => types.includes(type));
    expect(ofType('html', 'image')).toEqual([]);
    expect(ofType('link').at(-1).url).toBe('https://lab.example/runs/run');
    for (const { url } of ofType('link')) expect(url).toMatch(/^https:\/\/lab.example/);
    for (const { value } of ofType('text')) expect(value).not.toMatch(/@all|#1/);
  });
  fc.assert(property, { seed: 5, numRuns: 12 });
});

test('sections give way evenly, and what was cut is counted', () => {
  const items = (word) => list(Array.from({ length: 50 }, () => [paragraph(word), code(['x'])]));
  const sections = [[heading(2, 'A'), ...items('one')], items('two'), [paragraph('The end.')]];
  expect(fitMarkdown(sections, 10_000)).not.toContain('Cut');
  const markdown = fitMarkdown(sections, 600);
  const [ones, twos] = [/one/g, /two/g].map((word) => markdown.match(word).length);
  expect(markdown.length).toBeGreaterThan(550);
  expect(markdown.length).toBeLessThanOrEqual(600);
  expect(ones - twos).toBeOneOf([0, 1]);
  expect(markdown).toContain(`The end.\n\nCut to fit: ${100 - ones - twos} more items left out`);
});

test("each compiler's errors become annotations, once, and only inside the repository", () => {
  const lines = [
    "src/a.cpp:12:5: error: 'x' was not declared",
    "src/shaders/../b.comp:7: error: 'y' : undeclared identifier",
    "src\\c.cpp(3,9): error C2065: 'z': undeclared",
    'CMake Error at CMakeLists.txt:40 (add_library):',
    '  Cannot find source file',
    '/usr/include/vector:9:1: error: static assertion failed',
    '../outside.c:1:1: error: no',
    'collect2: error: ld returned 1 exit status',
  ];
  const broken = (target) =>
    job(target, 'regression', { builds: { head: { failure: { lines } } } });
  const found = buildAnnotations([broken('a'), broken('b')], 'failure');
  expect(found.map(({ path, start_line, message }) => [path, start_line, message])).toEqual([
    ['src/a.cpp', 12, "'x' was not declared"],
    ['src/b.comp', 7, "'y' : undeclared identifier"],
    ['src/c.cpp', 3, "C2065: 'z': undeclared"],
    ['CMakeLists.txt', 40, 'Cannot find source file'],
  ]);
});

test.each(['@``all', '@`\u0007`all', '#``1', 'GH-1', 'https:``//a.example', 'www``.a.example'])(
  '%j in a reason becomes no mention or link',
  (reason) => {
    const { summary } = renderCheck(
      checksOf(report([job('a', 'regression', { reason })]))[0],
    ).output;
    expect(summary.split('\n')[0]).toMatch(/^[^`]*\u2060[^`]*$/);
  },
);

test('a queued check is as urgent as a verdict when an earlier one may show green', () => {
  const urgencyOf = (follows) =>
    dueChecks({ ...report([]), follows }, 'none', () => undefined, 0)[0].urgency;
  expect([false, true].map(urgencyOf)).toEqual(['notice', 'verdict']);
});
