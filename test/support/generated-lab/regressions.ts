import { DAY, hashOf, idAt, MINUTE } from './runs.ts';
import { insert } from './tables.ts';

const NIGHTS_APART = 4;
const UNFIXED = 3;
const STEPS = [
  ['check', 'bad'],
  ['search', 'good'],
  ['search', 'bad'],
  ['search', 'good'],
  ['confirm', 'bad'],
];

const commitOf = ({ commit, title, author }) => ({ id: commit, subject: title, author });

/** A record and its bisection for some of the nights on which `names` failed. Gives their ids. */
export async function addRegressions(db, nights, names) {
  const bad = nights.filter((_, number) => number > 0 && number % NIGHTS_APART === 0);
  const ids = [];
  for (const [index, night] of bad.entries()) {
    const before = nights[nights.indexOf(night) - 1];
    const fixedAt = index < bad.length - UNFIXED ? new Date(night.at + DAY) : null;
    ids.push(await addRecord(db, { night, before, names, fixedAt }));
  }
  return ids;
}

async function addRecord(db, { night, before, names, fixedAt }) {
  const id = idAt(night.at);
  const { id: jobId, machine } = night.jobs.find(({ scene }) => scene === 'regression');
  const { target, lineage } = machine;
  const { repositoryName } = night.row;
  const seen = { target, lineage, runId: night.row.id, jobId };
  const [good, bad] = [commitOf(before.row), commitOf(night.row)];
  const title = `${names.length} cases of \`MUL_MAT\` fail`;
  const blame = { kind: 'commit', commit: bad };
  const symptoms = names.map((name) => ({ kind: 'failure', name }));
  const [begun, ended] = [new Date(night.at + 20 * MINUTE), new Date(night.at + 50 * MINUTE)];

  const record = { id, repositoryName, kind: 'failure', title, cases: names.length };
  const places = [{ ...seen, cases: names.length, fixedAt }];
  const times = { openedAt: begun, updatedAt: fixedAt ?? ended, fixedAt };
  await insert(db, 'Regression', [
    { ...record, state: fixedAt ? 'fixed' : 'open', places, blame, ...times },
  ]);

  const where = {
    id,
    repositoryName,
    runId: seen.runId,
    jobId,
    target,
    class: machine.class,
  };
  const search = { suite: 'ops', good, bad, commits: 14, graph: {}, inquiry: {} };
  const end = {
    state: 'done',
    causes: [{ title, symptoms, blame }],
    createdAt: begun,
    finishedAt: ended,
  };
  await insert(db, 'Bisection', [{ ...where, ...search, ...end }]);
  const steps = STEPS.map(([purpose, outcome], number) => {
    const head = purpose === 'search' ? { ...bad, id: hashOf(`${id} ${number}`) } : bad;
    return {
      bisectionId: id,
      number,
      runId: idAt(night.at),
      purpose,
      outcome,
      base: good,
      head,
      trial: { purpose, base: good.id, head: head.id, names, repeats: 1 },
      builds: 1,
    };
  });
  await insert(db, 'BisectionStep', steps);

  const filed = { repositoryName, regressionId: id, bisectionId: id, fixedAt };
  const sightings = symptoms.map((it) => ({
    ...it,
    firstName: it.name,
    watch: 'ops',
    size: 1,
    ...seen,
    ...filed,
  }));
  await insert(db, 'Sighting', sightings);
  return id;
}
