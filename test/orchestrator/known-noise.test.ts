import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { rememberNoise } from '../../orchestrator/runs/known-results.ts';
import { openDatabase } from '../../orchestrator/store/database.ts';
import { startLab } from './test-lab.ts';

test("a job's noise replaces what was known of its cases, on its class alone", async () => {
  const lab = await startLab();
  const db = openDatabase(lab.options.databaseUrl, pino({ enabled: false }));
  onTestFinished(() => db.$disconnect());
  const [quiet, noisy] = [0.005, 0.05].map((spread) => ({ spread, weight: 2 }));

  await rememberNoise(db, { class: 'one' }, { 'ADD()': quiet, 'ROLL()': quiet });
  await rememberNoise(db, { class: 'other' }, { 'ROLL()': quiet });
  await rememberNoise(db, { class: 'one' }, { 'ROLL()': noisy });

  expect(await lab.sql('SELECT * FROM "CaseNoise" ORDER BY class, name')).toEqual([
    { class: 'one', name: 'ADD()', ...quiet },
    { class: 'one', name: 'ROLL()', ...noisy },
    { class: 'other', name: 'ROLL()', ...quiet },
  ]);
});
