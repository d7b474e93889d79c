import XmlBuilder from 'fast-xml-builder';
import { opOf } from '../cases/case.ts';
import { asTwin } from '../devices/classes.ts';
import type { CaseResult } from '../engine/judge/case-results.ts';
import { groupBy } from '../group-by.ts';
import type { Explanation } from '../protocol/result.ts';
import { deviceLabel } from './device.ts';
import { plainText, printable } from './document.ts';
import { describeCures, sides } from './explanations.ts';
import type { Reportable } from './job-facts.ts';

interface TestCase {
  '@classname': string;
  '@name': string;
  failure?: { '@type': string; '@message': string; '#text': string };
  error?: { '@message': string };
  skipped?: { '@message': string };
}

/** What was found on one device, with the outcome of each case there. */
export interface DeviceReport {
  report: Reportable;
  cases: Pick<CaseResult, 'name' | 'outcome'>[];
}

/** A test for each case, in a suite for each op. It fails exactly where the verdict is not a pass. */
export function renderJunit(result: Reportable, cases: DeviceReport['cases']): string {
  const title = result.twin ? printable(asTwin('vklab', result.twin.name)) : 'vklab';
  return renderTests(title, testsOf(result, cases));
}

/** The same for several devices, whose names go before those of their suites. */
export function renderJunitByDevice(reports: DeviceReport[]): string {
  const tests = reports.flatMap(({ report, cases }) =>
    testsOf(report, cases).map((test) => ({
      ...test,
      '@classname': printable(`${deviceLabel(report)}: ${test['@classname']}`),
    })),
  );
  return renderTests('vklab', tests);
}

function testsOf(result: Reportable, cases: DeviceReport['cases']): TestCase[] {
  const explained = new Map(
    result.explanations.flatMap((explanation) =>
      explanation.cases.map((name) => [name, explanation]),
    ),
  );
  const blocks = ({ change }: Explanation): boolean =>
    result.verdict !== 'pass' &&
    (change === null || ['regressed', 'lost-support', 'weakened'].includes(change));

  const tests = cases.map(({ name, outcome }): TestCase => {
    const test = { '@classname': opOf(name), '@name': printable(name) };
    const explanation = explained.get(name);
    if (explanation && blocks(explanation)) return { ...test, failure: failureOf(explanation) };
    if (outcome === 'passed') return test;
    const why = [outcome, explanation?.change].filter(Boolean).join(', ');
    return { ...test, skipped: { '@message': why } };
  });
  // A case that head has removed is not among its own.
  const names = new Set(cases.map(({ name }) => name));
  const unlisted = result.explanations.filter((it) => !it.cases.some((name) => names.has(name)));
  const ownTest = (name: string): TestCase => ({ '@classname': 'vklab', '@name': plainText(name) });
  for (const incident of unlisted.filter(blocks)) {
    tests.push({ ...ownTest(incident.title), failure: failureOf(incident) });
  }
  if (result.verdict === 'unjudged') {
    tests.push({ ...ownTest('verdict'), error: { '@message': plainText(result.reason) } });
  }
  return tests;
}

function renderTests(title: string, tests: TestCase[]): string {
  const suites = [...groupBy(tests, (test) => test['@classname'])].map(([name, testcase]) => ({
    '@name': name,
    ...totalsOf(testcase),
    testcase,
  }));
  return new XmlBuilder({
    ignoreAttributes: false,
    attributeNamePrefix: '@',
    suppressEmptyNode: true,
    suppressBooleanAttributes: false,
    format: true,
  }).build({
    '?xml': { '@version': '1.0', '@encoding': 'UTF-8' },
    testsuites: { '@name': title, ...totalsOf(tests), testsuite: suites },
  });
}

function totalsOf(tests: TestCase[]): Record<string, number> {
  return {
    '@tests': tests.length,
    '@failures': tests.filter(({ failure }) => failure).length,
    '@errors': tests.filter(({ error }) => error).length,
    '@skipped': tests.filter(({ skipped }) => skipped).length,
  };
}

function failureOf(explanation: Explanation): NonNullable<TestCase['failure']> {
  const { title, change, finding, cures, command } = explanation;
  const details = [
    finding?.summary,
    ...(finding?.lines ?? []),
    cures && plainText(describeCures(explanation)),
    command,
  ];
  return {
    '@type': finding?.kind ?? change ?? 'failure',
    '@message': plainText(`${title}. ${sides(explanation)}`),
    '#text': printable(details.filter(Boolean).join('\n')),
  };
}
