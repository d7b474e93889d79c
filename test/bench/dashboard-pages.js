const query = (parameters) => `?${new URLSearchParams(parameters)}`;
const pick = (items, round) => items[(round * 7919) % items.length];

/** What each page asks the API when it opens. Each round looks at another run, job or case. */
export function pagesOf(lab) {
  return {
    'Baseline: /healthz': () => ['/healthz'],
    'Baseline: /readyz': () => ['/readyz'],
    'The frame of every page': () => ['/api/session', '/api/repositories'],
    ...runPages(lab),
    ...jobPages(lab),
    ...historyPages(lab, 30),
    ...historyPages(lab, 365),
    Regression: (round) => [`/api/regressions/${pick(lab.regressions, round)}`],
    Bisection: (round) => [`/api/bisections/${pick(lab.regressions, round)}`],
    Fleet: () => ['/api/fleet'],
  };
}

function runPages({ runs }) {
  const nights = runs.filter(({ trigger }) => trigger === 'nightly');
  const broken = runs.filter(({ pull, verdict }) => pull && verdict === 'regression');
  const searches = ({ id, pull, commit, branch, author }) => [
    { q: `#${pull}` },
    { q: commit.slice(0, 7) },
    { q: 'no such words' },
    { branch },
    { author, verdict: 'unjudged' },
    { before: id },
  ];
  return {
    Runs: () => ['/api/runs'],
    'Runs, searched': (round) => [`/api/runs${query(pick(searches(pick(broken, round)), round))}`],
    'Run of a pull request': (round) => [`/api/runs/${pick(broken, round).id}/summary`],
    'Run of a night': (round) =>
      ['summary', 'regressions'].map((part) => `/api/runs/${pick(nights, round).id}/${part}`),
  };
}

function jobPages({ detailed, longest, cases, failingCases }) {
  const partsOf = (scenes, parts) => (round) => {
    const { id } = pick(
      detailed.filter(({ scene }) => scenes.includes(scene)),
      round,
    );
    return parts.map((part) => `/api/jobs/${id}/${part}`);
  };
  const job = `/api/jobs/${longest.id}`;
  const log = `${job}/logs/${longest.attemptId}`;
  return {
    'Job, 29,000 cases': partsOf(['pass', 'regression'], ['summary', 'cases']),
    'Job, timings': partsOf(['same', 'slower'], ['summary', 'timings']),
    'Job, 100 MB log': (round) => [
      `${job}/summary`,
      log + query({ around: round * 2e6 }),
      `${log}/marks`,
    ],
    "Job, a case's line in it": (round) => [
      `${job}/case${query({ name: pick(round % 2 ? cases : failingCases, round) })}`,
    ],
  };
}

function historyPages({ repository, cases, failingCases, perfCases }, nights) {
  const of = `/api/repositories/${encodeURIComponent(repository)}`;
  const history = (part, more) => `${of}/history/${part}${query({ nights, ...more })}`;
  const regressions = (more) => `/api/regressions${query({ repository, ...more })}`;
  return {
    [`Overview, ${nights} nights`]: () => [
      history('health'),
      `${of}/targets`,
      `${of}/nights?limit=1`,
      regressions({ state: 'unfixed' }),
      `/api/runs${query({ repository, limit: 6 })}`,
      '/api/queue',
      '/api/fleet',
    ],
    [`Trends, ${nights} nights`]: () => [history('measures')],
    [`Case, ${nights} nights`]: (round) => {
      const name = pick(pick([cases, failingCases, perfCases], round), round);
      return [history('case', { name }), regressions({ case: name })];
    },
    [`Regressions, ${nights} nights`]: () => [regressions(), history('flaky')],
    [`Support, ${nights} nights`]: (round) => [
      history('support', round % 2 ? { op: 'MUL_MAT' } : {}),
    ],
  };
}
