import { defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';

const MINUTE = 60_000;

/** Whole labs as real processes, but for one file of each kind that the quick tests have time for. */
const END_TO_END = [
  'test/e2e/!(lab)/*.test.ts',
  'test/e2e/lab/!(judging).test.ts',
  'test/orchestrator/github/!(pull-requests).test.ts',
  'test/orchestrator/health/!(opinions).test.ts',
];

/** The tests on real ggml that measure a speed, and so need a quiet machine. */
const TIMED_ON_GGML = ['test/ggml/night.test.ts', 'test/ggml/*timing*.test.ts'];

/** They share one build of ggml, and a build folder has one user at a time. */
const ON_GGML = { fileParallelism: false, testTimeout: 20 * MINUTE, hookTimeout: 20 * MINUTE };

type ProjectOptions = TestProjectInlineConfiguration['test'];

const PROJECTS: Record<string, ProjectOptions> = {
  quick: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/{chaos,ggml,install,incidents,llama,native,s3,wine}/**', ...END_TO_END],
    testTimeout: 2 * MINUTE,
    hookTimeout: 2 * MINUTE,
  },
  e2e: {
    include: END_TO_END,
    testTimeout: 5 * MINUTE,
    hookTimeout: 2 * MINUTE,
  },
  chaos: {
    include: ['test/chaos/*.test.ts'],
    // The number of runs is the caller's choice, and each has a time limit of its own.
    testTimeout: 0,
    hookTimeout: 2 * MINUTE,
  },
  ggml: {
    ...ON_GGML,
    include: ['test/ggml/*.test.ts'],
    exclude: TIMED_ON_GGML,
    sequence: { groupOrder: 1 },
  },
  'ggml-timing': {
    ...ON_GGML,
    include: TIMED_ON_GGML,
    sequence: { groupOrder: 2 },
  },
  install: {
    include: ['test/install/*.test.ts'],
    testTimeout: 20 * MINUTE,
  },
  incidents: {
    include: ['test/incidents/*.test.ts'],
    // Where nothing has built ggml yet, the first test does.
    testTimeout: 20 * MINUTE,
    hookTimeout: 10 * MINUTE,
  },
  native: {
    include: ['test/native/*.test.ts'],
    globalSetup: 'test/native/build.ts',
    testTimeout: MINUTE,
  },
  wine: {
    include: ['test/wine/*.test.ts'],
    globalSetup: 'test/wine/install.ts',
    testTimeout: 5 * MINUTE,
    hookTimeout: 2 * MINUTE,
  },
  s3: {
    include: ['test/s3/*.test.ts'],
    globalSetup: 'test/s3/seaweedfs.ts',
    testTimeout: 5 * MINUTE,
    hookTimeout: 2 * MINUTE,
  },
  llama: {
    include: ['test/llama/**/*.test.ts'],
    // They share one installation of llama.cpp, and a timing wants the machine to itself.
    fileParallelism: false,
    testTimeout: 5 * MINUTE,
    hookTimeout: 10 * MINUTE,
  },
};

/** Loading and optimising the source anew for each of hundreds of files would take minutes. */
const SHARED_PROCESS = { isolate: false, setupFiles: 'test/support/setup.ts' };

export default defineConfig({
  test: {
    // Vitest would leave a core free, though these tests spend much of their time waiting.
    maxWorkers: '100%',
    projects: Object.entries(PROJECTS).map(([name, options]) => ({
      test: { name, ...SHARED_PROCESS, ...options },
    })),
  },
});
