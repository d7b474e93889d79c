import { defineConfig } from 'vitest/config';

const MINUTE = 60_000;

/** Whole labs as real processes, but for one file of each kind that the quick tests have time for. */
const END_TO_END = [
  'test/e2e/!(lab)/*.test.ts',
  'test/e2e/lab/!(judging).test.ts',
  'test/orchestrator/github/!(pull-requests).test.ts',
  'test/orchestrator/health/!(opinions).test.ts',
];

export default defineConfig({
  test: {
    // Vitest would leave a core free, though these tests spend much of their time waiting.
    maxWorkers: '100%',
    projects: [
      {
        test: {
          name: 'quick',
          include: ['test/**/*.test.ts'],
          exclude: [
            'test/chaos/**',
            'test/ggml/**',
            'test/install/**',
            'test/incidents/**',
            'test/llama/**',
            'test/native/**',
            'test/s3/**',
            'test/wine/**',
            ...END_TO_END,
          ],
          testTimeout: 2 * MINUTE,
          hookTimeout: 2 * MINUTE,
        },
      },
      {
        test: {
          name: 'e2e',
          include: END_TO_END,
          testTimeout: 5 * MINUTE,
          hookTimeout: 2 * MINUTE,
        },
      },
      {
        test: {
          name: 'chaos',
          include: ['test/chaos/*.test.ts'],
          // The number of runs is the caller's choice, and each has a time limit of its own.
          testTimeout: 0,
          hookTimeout: 2 * MINUTE,
        },
      },
      {
        test: {
          name: 'ggml',
          include: ['test/ggml/!(faults).test.ts'],
          // They share one build of ggml, and a build folder has one user at a time.
          fileParallelism: false,
          // Without an order of its own, Vitest runs such a project after all others.
          sequence: { groupOrder: 1 },
          testTimeout: 20 * MINUTE,
          hookTimeout: 20 * MINUTE,
        },
      },
      {
        test: {
          name: 'ggml-faults',
          include: ['test/ggml/faults.test.ts'],
          // It edits ggml's largest file, which any test after it would have to compile again.
          sequence: { groupOrder: 2 },
          testTimeout: 20 * MINUTE,
        },
      },
      {
        test: {
          name: 'install',
          include: ['test/install/*.test.ts'],
          testTimeout: 20 * MINUTE,
        },
      },
      {
        test: {
          name: 'incidents',
          include: ['test/incidents/*.test.ts'],
          // Where nothing has built ggml yet, the first test does.
          testTimeout: 20 * MINUTE,
          hookTimeout: 10 * MINUTE,
        },
      },
      {
        test: {
          name: 'native',
          include: ['test/native/*.test.ts'],
          globalSetup: 'test/native/build.ts',
          testTimeout: MINUTE,
        },
      },
      {
        test: {
          name: 'wine',
          include: ['test/wine/*.test.ts'],
          globalSetup: 'test/wine/install.ts',
          testTimeout: 5 * MINUTE,
          hookTimeout: 2 * MINUTE,
        },
      },
      {
        test: {
          name: 's3',
          include: ['test/s3/*.test.ts'],
          globalSetup: 'test/s3/seaweedfs.ts',
          testTimeout: 5 * MINUTE,
          hookTimeout: 2 * MINUTE,
        },
      },
      {
        test: {
          name: 'llama',
          include: ['test/llama/**/*.test.ts'],
          // They share one installation of llama.cpp, and a timing wants the machine to itself.
          fileParallelism: false,
          testTimeout: 5 * MINUTE,
          hookTimeout: 10 * MINUTE,
        },
      },
    ],
  },
});
