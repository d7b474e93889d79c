import { groupBy } from '../group-by.ts';
import type { Night } from '../protocol/night.ts';
import { pageUrl } from '../protocol/page-urls.ts';
import type { Regression } from '../protocol/regression.ts';
import { blamePhrases, targetNames } from '../reports/blame.ts';
import { type Block, heading, link, list, literal, paragraph } from '../reports/document.ts';
import { minuteOf } from '../reports/nightly-list.ts';
import { writeSlack } from '../reports/slack.ts';
import { count, listed, shortId } from '../text-format.ts';

const MAX_ITEMS = 8;
const MAX_TARGETS = 6;

/** All that a night which ran has to tell. */
export interface NightOutcome {
  repository: string;
  runId: string;
  commit: string;
  wasCancelled?: boolean;
  /** Those that it opened, added to or saw fixed. */
  regressions: Regression[];
  /** The ids of those that it showed new cases or targets of. */
  worsened: string[];
  /** What its jobs blame on the code, and no bisection can follow up. */
  untracked: { target: string; title: string }[];
  /** The jobs that a lab fault left unjudged, unless that was already reported. */
  unjudged: { target: string; suite: string; reason: string }[];
}

/** Null for a quiet night. `lab` is the address at which people reach the lab, if they can. */
export function digestOfNight(night: NightOutcome, lab: string | null): string | null {
  const { repository, runId, commit, regressions, worsened, untracked, unjudged } = night;
  const unfixed = regressions.filter(({ state }) => state !== 'fixed');
  const itemOf = (regression: Regression): Block[] => regressionItem(regression, lab);
  const worse = unfixed.filter(({ id }) => worsened.includes(id)).map(itemOf);
  const unbisected = [...groupBy(untracked, ({ title }) => title)].map(([title, places]) => [
    paragraph(title, ` on ${abridged(targetNames(places))}. This is not bisected.`),
  ]);
  const notJudged = [...groupBy(unjudged, ({ reason }) => reason)].map(([reason, jobs]) => {
    const names = jobs.map(({ target, suite }) => `\`${target}\` (${suite})`);
    return [paragraph(`${abridged(names)}: `, reason)];
  });
  const sections = [
    ...section('Worse', [...worse, ...unbisected]),
    ...section('Partly fixed', unfixed.filter(({ id }) => !worsened.includes(id)).map(itemOf)),
    ...section('Fixed', regressions.filter(({ state }) => state === 'fixed').map(itemOf)),
    ...section('Not judged', notJudged),
  ];
  if (sections.length === 0) return null;
  const where = [literal(repository), ' at ', literal(shortId(commit))];
  if (night.wasCancelled) where.push(', which was cancelled');
  const page = lab ? [': ', link('open the run', pageUrl(lab, 'runs', runId))] : [];
  return writeSlack([paragraph('The night of ', ...where, ...page), ...sections]);
}

/** One message for all the nights of a repository that did not run, or have not yet. */
export function digestOfAbsence(repository: string, nights: Night[]): string {
  const items = [...groupBy(nights, explain)].map(([why, some]) => {
    const times = some.map(({ dueAt }) => `\`${minuteOf(dueAt)}\``);
    return [paragraph(`Due ${abridged(times)}. `, why)];
  });
  const missed = count(nights.length, 'night');
  const title = paragraph(`${missed} of `, literal(repository), ' did not run.');
  return writeSlack([title, ...shortList(items)]);
}

function explain({ state, reason }: Night): string {
  if (state === 'cancelled') return 'It was cancelled.';
  return state === 'due' ? `${reason} The lab keeps trying.` : (reason ?? '');
}

function regressionItem(regression: Regression, lab: string | null): Block[] {
  const { id, title, places, blame, state } = regression;
  const cause = state === 'fixed' ? [] : [' ', ...blamePhrases(blame)];
  const page = lab ? [' ', link('Details', pageUrl(lab, 'regressions', id))] : [];
  return [paragraph(title, ` on ${abridged(targetNames(places))}.`, ...cause, ...page)];
}

function section(title: string, items: Block[][]): Block[] {
  return items.length === 0 ? [] : [heading(2, title), ...shortList(items)];
}

function shortList(items: Block[][]): Block[] {
  const rest = items.length - MAX_ITEMS;
  return list(rest > 0 ? [...items.slice(0, MAX_ITEMS), [paragraph(`and ${rest} more`)]] : items);
}

function abridged(names: string[]): string {
  const rest = names.length - MAX_TARGETS;
  return listed(rest > 0 ? [...names.slice(0, MAX_TARGETS), `${rest} more`] : names);
}
