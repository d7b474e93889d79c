import { mkdir, readdir, rm } from 'node:fs/promises';
import { build } from 'esbuild';
import { generateClient } from '../prisma/generate.js';
import { buildAgentFile } from './build-agent-file.js';
import { unlessCurrent } from './build-stamp.js';

/** It serves files that lie beside its code. */
const UNBUNDLED = ['@fastify/swagger-ui'];

/** Bundled CommonJS packages ask for Node's own modules with `require`. */
const REQUIRE =
  "import { createRequire as createRequire_ } from 'node:module';" +
  'const require = createRequire_(import.meta.url);';

const SOURCES = ['agent', 'cli', 'core', 'filesystem', 'native', 'orchestrator', 'scripts'];

await generateClient();
await unlessCurrent('dist', SOURCES, async () => {
  await mkdir('dist', { recursive: true });
  for (const name of await readdir('dist')) {
    if (name !== 'dashboard') await rm(`dist/${name}`, { recursive: true, force: true });
  }
  await buildCommand();
  await buildAgentFile();
});
await unlessCurrent('dist/dashboard', ['dashboards', 'core'], buildDashboard);

// Splitting keeps each command in a chunk of its own, so that it loads only what it needs.
// Packages are bundled too: finding and opening their files was most of a command's start.
async function buildCommand() {
  await build({
    entryPoints: { vklab: 'cli/main.ts' },
    outdir: 'dist',
    bundle: true,
    splitting: true,
    // Less text to scan, with the names that a stack trace needs.
    minifyWhitespace: true,
    lineLimit: 200,
    external: UNBUNDLED,
    banner: { js: REQUIRE },
    platform: 'node',
    format: 'esm',
    target: 'node20',
    logLevel: 'warning',
  });
}

async function buildDashboard() {
  // Under any other value, such as a test runner's, Vite bundles React's slow development build.
  process.env.NODE_ENV = 'production';
  const vite = await import('vite');
  await vite.build({ root: 'dashboards' });
}
