import type { IconName } from './icon.tsx';

export type StatusTone = 'good' | 'bad' | 'doubtful' | 'busy' | 'quiet';

/** How every state, verdict, outcome and change looks, wherever it is shown. */
export const STATUSES = {
  // Verdicts, and the states of runs, jobs and nights
  pass: ['good', 'check', 'Pass'],
  regression: ['bad', 'cross', 'Regression'],
  'early-regression': ['bad', 'cross', 'Regression so far'],
  unjudged: ['doubtful', 'question', 'Unjudged'],
  'awaiting-approval': ['doubtful', 'pause', 'Awaiting approval'],
  due: ['quiet', 'clock', 'Due'],
  queued: ['quiet', 'clock', 'Queued'],
  stranded: ['doubtful', 'warning', 'No device'],
  running: ['busy', 'spinner', 'Running'],
  done: ['quiet', 'check', 'Done'],
  cancelled: ['quiet', 'ban', 'Cancelled'],
  skipped: ['quiet', 'dash', 'Skipped'],
  missed: ['doubtful', 'warning', 'Missed'],

  // Outcomes
  passed: ['good', 'check', 'Passed'],
  failed: ['bad', 'cross', 'Failed'],
  crashed: ['bad', 'warning', 'Crashed'],
  hung: ['bad', 'clock', 'Hung'],
  unsupported: ['quiet', 'dash', 'Unsupported'],
  'not-run': ['quiet', 'dot', 'Not run'],
  absent: ['quiet', 'dot', 'No such case'],

  // Changes
  regressed: ['bad', 'cross', 'Regressed'],
  'lost-support': ['bad', 'ban', 'Lost support'],
  weakened: ['bad', 'ban', 'Weakened test'],
  unconfirmed: ['doubtful', 'question', 'Unconfirmed'],
  exposed: ['doubtful', 'eye', 'Exposed'],
  loosened: ['doubtful', 'eye', 'Loosened test'],
  flaky: ['doubtful', 'wave', 'Flaky'],
  'pre-existing': ['doubtful', 'equal', 'Pre-existing'],
  fixed: ['good', 'check', 'Fixed'],
  'gained-support': ['good', 'plus', 'Gained support'],
  added: ['quiet', 'plus', 'Added'],
  removed: ['quiet', 'dash', 'Removed'],

  // Support, and changed shaders
  supported: ['good', 'check', 'Supported'],
  partly: ['quiet', 'half', 'Partly supported'],
  ran: ['good', 'check', 'Ran'],
  untested: ['doubtful', 'warning', 'Untested'],
  unsure: ['doubtful', 'question', 'May have run'],

  // Timings
  slower: ['bad', 'up', 'Slower'],
  faster: ['good', 'down', 'Faster'],
  same: ['quiet', 'equal', 'Same'],
  inconclusive: ['quiet', 'question', 'Inconclusive'],

  // Targets over the nights
  healthy: ['good', 'check', 'Healthy'],
  failing: ['doubtful', 'equal', 'Known failures'],
  'seems-slower': ['doubtful', 'up', 'Seems slower'],
  'does-not-build': ['bad', 'ban', 'Does not build'],
  overdue: ['doubtful', 'clock', 'Overdue'],
  partial: ['doubtful', 'half', 'Partly tested'],
  away: ['quiet', 'dot', 'Not tested'],

  // Regressions, and the steps of a bisection
  open: ['bad', 'cross', 'Open'],
  acknowledged: ['doubtful', 'eye', 'Acknowledged'],
  good: ['good', 'check', 'Good'],
  bad: ['bad', 'cross', 'Bad'],
  mixed: ['doubtful', 'wave', 'Mixed'],
  unclear: ['doubtful', 'question', 'Unclear'],

  // Devices
  idle: ['good', 'check', 'Idle'],
  busy: ['busy', 'spinner', 'Busy'],
  offline: ['bad', 'ban', 'Offline'],
  paused: ['quiet', 'pause', 'Paused'],
  quarantined: ['bad', 'warning', 'Quarantined'],
  unchecked: ['quiet', 'clock', 'Awaiting a check'],
  unreported: ['quiet', 'dot', 'No report'],
  drained: ['doubtful', 'pause', 'Drained'],

  // This page's connection, and actions on record
  live: ['quiet', 'wave', 'Live'],
  lost: ['doubtful', 'warning', 'Reconnecting'],
  refused: ['bad', 'ban', 'Refused'],
} as const satisfies Record<string, [StatusTone, IconName, string]>;

export type StatusName = keyof typeof STATUSES;

export const toneOf = (status: StatusName): StatusTone => STATUSES[status][0];
export const labelOf = (status: StatusName): string => STATUSES[status][2];

const TONES: StatusTone[] = ['bad', 'doubtful', 'busy', 'good', 'quiet'];

/** Sorts the statuses that need attention first. */
export function bySeverity(a: StatusName, b: StatusName): number {
  return TONES.indexOf(toneOf(a)) - TONES.indexOf(toneOf(b));
}
