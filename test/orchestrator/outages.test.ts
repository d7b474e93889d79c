import { expect, test } from 'vitest';
import { script } from './scripted-judge.ts';
import { eventually, startLab } from './test-lab.ts';

/** Ends the connection that writes to a table, the first three times that one does. */
const hangUpThrice = (event: string) => `
  CREATE SEQUENCE tries;
  CREATE FUNCTION hang_up() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
      IF nextval('tries') <= 3 THEN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(9); END IF;
      RETURN NEW;
    END $$;
  CREATE TRIGGER hang_up BEFORE ${event} ON "Job" FOR EACH ROW EXECUTE FUNCTION hang_up()`;

test.each([
  ['planning', 'INSERT'],
  ['judging', 'UPDATE OF verdict'],
])('%s does not give a run up for a database that keeps going away', async (_step, event) => {
  const lab = await startLab();
  await lab.sql(hangUpThrice(event));
  const agent = await lab.enrol();
  const run = await lab.submit();
  await eventually(async () => {
    expect(await lab.run(run)).not.toMatchObject({ state: 'queued', jobs: [] });
  });
  expect(await lab.run(run)).toMatchObject({ state: 'queued' });

  await (await agent.lease()).complete(script('pass'));

  expect(await lab.finished(run)).toMatchObject({ verdict: 'pass', jobs: [{ attempts: 1 }] });
  expect(await lab.sql('SELECT last_value::int FROM tries')).toEqual([{ last_value: 4 }]);
});

test('a request that fails on a full disk says so, since the log cannot', async () => {
  const lab = await startLab();
  await lab.sql(`
    CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS $$
      BEGIN RAISE disk_full USING MESSAGE = 'could not extend file: No space left on device'; END $$;
    CREATE TRIGGER full_disk BEFORE INSERT ON "Run" FOR EACH ROW EXECUTE FUNCTION full_disk()`);
  expect(await lab.trySubmit({})).toMatchObject({
    status: 500,
    body: { message: "The lab's disk is full." },
  });
});
