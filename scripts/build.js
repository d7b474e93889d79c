import { mkdir, readdir, rm } from 'node:fs/promises';
import { generateClient } from '../prisma/generate.js';
import { buildAgentFile } from './build-agent-file.js';
import { buildCommandLine } from './build-command-line.js';
import { unlessCurrent } from './build-stamp.js';

const SOURCES = ['agent', 'cli', 'core', 'filesystem', 'native', 'orchestrator', 'scripts'];

await generateClient();
await unlessCurrent('dist', SOURCES, async () => {
  await mkdir('dist', { recursive: true });
  for (const name of await readdir('dist')) {
    if (name !== 'dashboard') await rm(`dist/${name}`, { recursive: true, force: true });
  }
  await buildCommandLine('dist');
  await buildAgentFile();
});
await unlessCurrent('dist/dashboard', ['dashboards', 'core'], buildDashboard);

async function buildDashboard() {
  // Under any other value, such as a test runner's, Vite bundles React's slow development build.
  process.env.NODE_ENV = 'production';
  const vite = await import('vite');
  await vite.build({ root: 'dashboards' });
}
