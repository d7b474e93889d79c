import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, it } from 'vitest';
import { renderResult } from '../../../core/reports/result.ts';
import { renderRun } from '../../../core/reports/run.ts';
import { shellLine } from '../../../core/shell.ts';
import { casesOf } from '../../support/script.js';
import { simulateCompare } from '../../support/simulation.ts';

const healthy = { cases: casesOf('ADD', 40) };
const broken = { cases: casesOf('ADD', 40, (n) => (n >= 9 ? { does: 'fail' } : {})) };

function resultOf(head, environment = {}) {
  return {
    ...simulateCompare({ base: healthy, head }),
    builds: {},
    environments: { head: environment },
  };
}

function runOf(results, label = 'topic') {
  const side = { tree: 'a'.repeat(40), commit: null, label, env: {} };
  const jobs = Object.entries(results).map(([target, result]) => ({
    target,
    required: true,
    state: 'done',
    result,
  }));
  return {
    repository: 'ggml',
    base: side,
    head: side,
    state: 'done',
    verdict: 'regression',
    notes: [],
    jobs,
  };
}

const nodesOf = (node) => [node, ...(node.children ?? []).flatMap(nodesOf)];

it('leads with the verdict, then says what, how often, why and how to see it', () => {
  const text = renderResult(resultOf(broken), 'terminal');
  expect(text).toMatch(/^Regression: 31 cases of ADD regressed\.\n/);
  expect(text).toContain('ADD: all 31 cases with n ≥ 9; no others');
  expect(text).toContain('Head failed in 5 of 5 runs; base passed 4 of 4 runs.');
  expect(text).toContain('[ADD] ERR = 0.250000000 > 0.000000100');
  expect(text).toContain("head test -b Vulkan0 -o 'ADD(type=f32,n=9)");
});

it('keeps a C reproducer out of the terminal, and says how to get it', () => {
  const result = resultOf(broken);
  result.explanations[0].reproducer = 'int main(void) {}\n';
  expect(renderResult(result, 'markdown')).toContain('int main(void)');
  const text = renderResult(result, 'terminal');
  expect(text).not.toContain('int main(void)');
  expect(text).toMatch(/C program.*--json.*--markdown/s);
});

it('says that a software device is one', () => {
  const device = 'llvmpipe (LLVM 15.0.6, 256 bits)';
  const onSoftware = { ...resultOf(healthy), device: { name: device, software: true } };
  expect(renderResult(onSoftware, 'markdown')).toContain('software device');
  expect(renderResult(resultOf(healthy), 'markdown')).not.toContain('software');
});

it('says what the failing targets have in common', () => {
  const gpu = (vendor, coopmat) => ({
    'gpu.vendor': vendor,
    'gpu.coopmat': coopmat,
    'gpu.subgroupSize': '32',
  });
  const run = runOf({
    t4: resultOf(broken, gpu('nvidia', 'yes')),
    rdna3: resultOf(broken, gpu('amd', 'yes')),
    pascal: resultOf(healthy, gpu('nvidia', 'no')),
  });
  expect(renderRun(run, 'terminal')).toContain(
    'ADD regressed only on t4 and rdna3. What sets that apart from the other targets: coopmat yes.',
  );
});

it('looks for no pattern among the suites of one target', () => {
  const run = runOf({ a: resultOf(broken), b: resultOf(broken) });
  expect(renderRun(run, 'terminal')).toContain('ADD regressed on every target');
  Object.assign(run.jobs[1], { target: 'a', suite: 'fuzz' });
  expect(renderRun(run, 'terminal')).not.toContain('on every target');
});

it('names the device where one target has several', () => {
  const on = (name, evidence) => ({ ...resultOf(evidence), device: { name, software: false } });
  const run = runOf({ a: on('Adreno 750', broken), b: on('AMD RDNA 3', healthy) });
  for (const job of run.jobs) job.target = 'default';
  expect(renderRun(run, 'terminal')).toContain('ADD regressed only on default (Adreno 750).');
});

it('keeps what users and tested code wrote as text', () => {
  const nasty =
    '`` <img src=x> [a](http://x.example) @octocat #1 **b**\n# h\n```\n\x1b]0;title\x07\x1b[2J\u202e';
  const result = resultOf(broken);
  const [first] = result.explanations;
  const explanations = [
    {
      ...first,
      title: nasty,
      cases: [nasty, nasty],
      finding: { ...first.finding, lines: [nasty] },
    },
  ];
  const run = runOf({ only: { ...result, reason: nasty, notes: [nasty], explanations } }, nasty);

  const nodes = nodesOf(fromMarkdown(renderRun(run, 'markdown')));
  expect(nodes.filter(({ type }) => ['html', 'link', 'image'].includes(type))).toEqual([]);
  expect(nodes.filter(({ type, depth }) => type === 'heading' && depth === 1)).toEqual([]);
  expect(nodes.filter(({ type, value }) => type === 'text' && /@\w|#\d|:\/\//.test(value))).toEqual(
    [],
  );
  expect(renderRun(run, 'terminal')).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
});

it('writes a command for PowerShell on Windows', () => {
  const command = {
    env: { A: "it's" },
    file: 'C:\\my build\\test-backend-ops.exe',
    args: ['-o', 'ADD(ne=[1,2])'],
  };
  expect(shellLine(command, 'win32')).toBe(
    "$env:A='it''s'; & 'C:\\my build\\test-backend-ops.exe' '-o' 'ADD(ne=[1,2])'",
  );
});
