import { build } from 'esbuild';

/** It serves files that lie beside its code. */
const UNBUNDLED = ['@fastify/swagger-ui'];

/** Bundled CommonJS packages ask for Node's own modules with `require`. */
export const REQUIRE =
  "import { createRequire as createRequire_ } from 'node:module';" +
  'const require = createRequire_(import.meta.url);';

/**
 * @param {string} outdir
 * @param {import('esbuild').Plugin[]} [plugins]
 */
export async function buildCommandLine(outdir, plugins) {
  // Splitting keeps each command in a chunk of its own, so that it loads only what it needs.
  // Packages are bundled too: finding and opening their files was most of a command's start.
  await build({
    entryPoints: { vklab: 'cli/main.ts' },
    outdir,
    plugins,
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
