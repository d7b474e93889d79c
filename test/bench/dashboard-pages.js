/** What each page asks the API when it opens. Each round looks at another run, job or case. */
export function pagesOf({ repository, runs, detailed, longest, cases, failingCases, perfCases }) {
  const of = `/api/repositories/${encodeURIComponent(repository)}`;
  const query = (parameters) => `?${new URLSearchParams(parameters)}`;
  const pick = (items, round) => items[(round * 7919) % items.length];
  const nights = runs.filter(({ trigger }) => trigger === 'nightly');
  const broken = runs.filter(({ pull, verdict }) => pull && verdict === 'regression');
  const jobsThat = (...scenes) => detailed.filter(({ scene }) => scenes.includes(scene));
  const logOf = ({ id, attemptId }) => `/api/jobs/${id}/logs/${attemptId}`;
  const searches = (run) => [
    { q: `#${run.pull}` },
    { q: run.commit.slice(0, 7) },
    { q: 'no such words' },
    { branch: run.branch },
    { author: run.author, verdict: 'unjudged' },
    { before: run.id },
  ];

  return {
    'Baseline: /healthz': () => ['/healthz'],
    'Baseline: /readyz': () => ['/readyz'],
    'Every page': () => ['/api/session', '/api/repositories'],
    Overview: () => [
      `${of}/targets`,
      `${of}/history/health`,
      `${of}/nights`,
      '/api/queue',
      '/api/fleet',
    ],
    Runs: () => ['/api/runs'],
    'Runs, searched': (round) => [`/api/runs${query(pick(searches(pick(broken, round)), round))}`],
    'Run of a pull request': (round) => [`/api/runs/${pick(broken, round).id}/summary`],
    'Run of a night': (round) => [`/api/runs/${pick(nights, round).id}/summary`],
    'Job, 29,000 cases': (round) => {
      const { id } = pick(jobsThat('pass', 'regression'), round);
      return [`/api/jobs/${id}/summary`, `/api/jobs/${id}/cases`];
    },
    'Job, 100 MB log': (round) => [
      `/api/jobs/${longest.id}/summary`,
      logOf(longest) + query({ around: round * 2e6 }),
      `${logOf(longest)}/marks`,
    ],
    'Job, one case': (round) => [
      `/api/jobs/${longest.id}/case${query({ name: pick(round % 2 ? cases : failingCases, round) })}`,
    ],
    'Job, timings': (round) => {
      const { id } = pick(jobsThat('same', 'slower'), round);
      return [`/api/jobs/${id}/summary`, `/api/jobs/${id}/timings`];
    },
    Case: (round) => [
      `${of}/history/case${query({ name: pick(round % 2 ? cases : perfCases, round) })}`,
    ],
    Regressions: () => [`${of}/history/flaky`],
    Support: (round) => [`${of}/history/support${round % 2 ? '?op=MUL_MAT' : ''}`],
    Fleet: () => ['/api/fleet'],
    Badge: () => [`${of}/targets/rtx-3060/badge.svg`],
  };
}
