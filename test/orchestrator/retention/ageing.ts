import { expect } from 'vitest';
import { eventually } from '../test-lab.ts';

/** Has the runs end this many days ago. */
export function age(lab, runs, days) {
  const text = `UPDATE "Run" SET "finishedAt" = now() - make_interval(days => $2) WHERE id = ANY($1)`;
  return lab.sql(text, [runs.map(({ id }) => id), days]);
}

/** Starts the lab again, which begins with a pass, and gives what that removed. */
export async function retain(lab, changes = {}) {
  lab.logLines.length = 0;
  await lab.restart(changes);
  return eventually(() => {
    const line = lab.logLines.find((each) => each.includes('had its time'));
    expect(line).toBeDefined();
    return JSON.parse(line);
  });
}

export async function runsLeft(lab) {
  return (await lab.sql('SELECT id FROM "Run" ORDER BY id')).map(({ id }) => id);
}
