import { MAX_BODY_BYTES } from '../github/checks.ts';
import { pageUrl } from '../protocol/page-urls.ts';
import type { RegressionDetail } from '../protocol/regression.ts';
import { blameBlocks } from '../reports/blame.ts';
import {
  type Block,
  code,
  heading,
  link,
  literal,
  paragraph,
  printable,
  strong,
  table,
} from '../reports/document.ts';
import { fitMarkdown } from '../reports/truncate-markdown.ts';
import { count, grouped, shortId } from '../text-format.ts';

/** GitHub takes 256 characters, and the cause follows. */
const MAX_TITLE_LENGTH = 200;
const MAX_CASES = 30;
const MAX_LINES = 12;

/** An issue as it should be on GitHub. */
export interface IssueText {
  title: string;
  body: string;
  /** Why it is to be closed, in GitHub's words. Null keeps it open. */
  closedAs: 'completed' | 'not_planned' | null;
}

/** Begins the body, and lets the lab find an issue whose creation got no answer. */
export function issueMarker(regressionId: string): string {
  return `<!-- vklab regression ${regressionId} -->\n`;
}

/** `lab` is the address at which people reach the lab, if they can. */
export function issueOf(regression: RegressionDetail, lab: string | null): IssueText {
  const { id, state, blame } = regression;
  const sections = [
    [...statusBlocks(regression), ...blameBlocks(blame)],
    placesOf(regression, lab),
    casesOf(regression),
    diagnosisOf(regression),
    [
      paragraph(
        ...(lab ? [link('The record in the lab', pageUrl(lab, 'regressions', id)), '. '] : []),
        'vklab rewrites this text, and closes the issue when a night sees the fix.',
      ),
    ],
  ];
  return {
    title: titleOf(regression),
    body: bodyOf(id, sections),
    closedAs: state === 'fixed' ? 'completed' : null,
  };
}

/** For a record that proved to share its cause with `home`, which has this issue if it has any. */
export function duplicateOf(id: string, home: RegressionDetail, number: number | null): IssueText {
  // Not text, in which a reference to an issue is disarmed.
  const reference = number === null ? [] : [': ', { type: 'html', value: `#${number}` } as const];
  const sections = [
    [paragraph('This has the same cause as another regression', ...reference, '.')],
  ];
  return { title: titleOf(home), body: bodyOf(id, sections), closedAs: 'not_planned' };
}

function bodyOf(id: string, sections: Block[][]): string {
  const marker = issueMarker(id);
  return marker + fitMarkdown(sections, MAX_BODY_BYTES - marker.length);
}

function titleOf({ title, blame }: RegressionDetail): string {
  const what = [...printable(title).replace(/\s+/g, ' ')].slice(0, MAX_TITLE_LENGTH).join('');
  if (blame.kind === 'commit') return `${what} since ${shortId(blame.commit.id)}`;
  return blame.kind === 'environment' ? `${what} since the environment changed` : what;
}

const dayOf = (time: string): string => time.slice(0, 10);

function statusBlocks({ fixedAt, fixes, acknowledgement }: RegressionDetail): Block[] {
  if (fixedAt && fixes.at(-1)?.runId === null) {
    return [paragraph(strong('Closed.'), ' No night tests the targets that still showed it.')];
  }
  if (fixedAt)
    return [paragraph(strong('Fixed.'), ` The last of it was seen good on ${dayOf(fixedAt)}.`)];
  if (!acknowledgement) return [];
  return [
    paragraph(strong('Acknowledged'), ' by ', literal(acknowledgement.by), ':'),
    code([acknowledgement.note]),
  ];
}

function placesOf({ places }: RegressionDetail, lab: string | null): Block[] {
  const rows = places.map(({ target, lineage, cases, jobId, fixedAt }) => [
    lab ? link(`\`${target}\``, pageUrl(lab, 'jobs', jobId)) : literal(target),
    literal(lineage),
    grouped(cases),
    fixedAt ? dayOf(fixedAt) : 'not yet',
  ]);
  return [table([['Target', 'Device', 'Cases', 'Fixed'], ...rows])];
}

function casesOf({ symptoms }: RegressionDetail): Block[] {
  const names = [...new Set(symptoms.map(({ name }) => name).filter(Boolean))];
  if (names.length === 0) return [];
  const rest = names.length - MAX_CASES;
  const more = rest > 0 ? [paragraph(`And ${count(rest, 'more case')}.`)] : [];
  return [heading(3, 'Cases'), code(names.slice(0, MAX_CASES)), ...more];
}

function diagnosisOf({ finding, command }: RegressionDetail): Block[] {
  const seen = finding ? [heading(3, 'What was seen'), paragraph(finding.summary)] : [];
  const lines = finding?.lines.length ? [code(finding.lines.slice(0, MAX_LINES))] : [];
  const repeat = command ? [heading(3, 'To reproduce'), code([command], 'sh')] : [];
  return [...seen, ...lines, ...repeat];
}
