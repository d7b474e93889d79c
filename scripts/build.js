import { mkdir, readdir, rm } from 'node:fs/promises';
import { build } from 'esbuild';
import { generateClient } from '../prisma/generate.js';
import { buildDashboard } from './build-dashboard.js';

await generateClient();
await mkdir('dist', { recursive: true });
for (const name of await readdir('dist')) {
  if (name !== 'dashboard') await rm(`dist/${name}`, { recursive: true, force: true });
}

// Splitting keeps each command in a chunk of its own, so that it loads only what it needs.
await build({
  entryPoints: { vklab: 'cli/main.ts' },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  target: 'node20',
  logLevel: 'warning',
});

await buildDashboard();
