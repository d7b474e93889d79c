import { readdir, readFile } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import { build } from 'esbuild';
import { REQUIRE } from './build-command-line.js';

/** Makes the agent that the lab serves: one file, with native/'s sources inside it. */
export async function buildAgentFile() {
  const { version } = JSON.parse(await readFile('package.json', 'utf8'));
  await build({
    entryPoints: ['cli/agent-main.ts'],
    outfile: 'dist/vklab-agent.mjs',
    bundle: true,
    minify: true,
    // Stack traces stay readable.
    keepNames: true,
    define: { PACKED: JSON.stringify({ version, native: await filesIn('native') }) },
    banner: { js: REQUIRE },
    platform: 'node',
    format: 'esm',
    target: 'node20',
    logLevel: 'warning',
  });
}

/** @param {string} folder */
async function filesIn(folder) {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const paths = entries.filter((it) => it.isFile()).map((it) => join(it.parentPath, it.name));
  const named = paths.sort().map(async (path) => {
    return [relative(folder, path).replaceAll(sep, '/'), await readFile(path, 'utf8')];
  });
  return Object.fromEntries(await Promise.all(named));
}
