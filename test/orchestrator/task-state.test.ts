import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';

const ROOT = join(import.meta.dirname, '../../orchestrator');

/** Prisma's own calls, its writes through a relation, new tasks with a state, and raw SQL. */
const TASK_WRITES = [
  /\.task\s*\.(update|upsert|create)/,
  /\btasks?\s*[:=]\s*\{\s*(update|upsert)/,
  /\btasks?\s*[:=]\s*\{\s*create\w*:\s*\{[^}]*\bstate\b/,
  /(UPDATE|INTO)\s+"Task"|insertRows\(\w+, 'Task'/i,
];

test("only one file can change a task's state", () => {
  const writers = readdirSync(ROOT, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts') && !file.includes('generated'))
    .filter((file) => {
      const text = readFileSync(join(ROOT, file), 'utf8');
      return TASK_WRITES.some((write) => write.test(text));
    });
  expect(writers).toEqual([join('runs', 'task-state.ts')]);
});
