import { defineConfig } from 'vitest/config';

const MINUTE = 60_000;

/** Whole labs against local GitHubs, but for the one file that the quick tests have time for. */
const GITHUB = ['test/e2e/github/*.test.ts', 'test/orchestrator/github/!(pulls).test.ts'];

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'quick',
          include: ['test/**/*.test.ts'],
          exclude: ['test/ggml/**', 'test/llama/**', ...GITHUB],
          testTimeout: 2 * MINUTE,
          hookTimeout: 2 * MINUTE,
        },
      },
      {
        test: { name: 'github', include: GITHUB, testTimeout: 5 * MINUTE, hookTimeout: 2 * MINUTE },
      },
      {
        test: {
          name: 'ggml',
          include: ['test/ggml/**/*.test.ts'],
          // They share one build of ggml, and a build folder has one user at a time.
          fileParallelism: false,
          testTimeout: 20 * MINUTE,
          hookTimeout: 20 * MINUTE,
        },
      },
      {
        test: {
          name: 'llama',
          include: ['test/llama/**/*.test.ts'],
          testTimeout: 5 * MINUTE,
          hookTimeout: 10 * MINUTE,
        },
      },
    ],
  },
});
