import { cp, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';

const SWAGGER_UI = 'node_modules/@fastify/swagger-ui';

/**
 * Swagger UI finds its files from `__dirname`, which a bundle lacks. This points it to their copy.
 * @type {import('esbuild').Plugin}
 */
const relocateSwaggerUi = {
  name: 'relocate-swagger-ui',
  setup({ onLoad }) {
    onLoad({ filter: /swagger-ui[\\/](index|lib[\\/]routes)\.js$/ }, async ({ path }) => {
      const folder = path.endsWith('routes.js') ? '/swagger-ui/lib' : '/swagger-ui';
      const source = await readFile(path, 'utf8');
      return { contents: source.replaceAll('__dirname', `(bundleFolder_ + '${folder}')`) };
    });
  },
};

/** Bundled CommonJS packages ask for Node's own modules with `require`. */
export const REQUIRE =
  "import { createRequire as createRequire_ } from 'node:module';" +
  'const require = createRequire_(import.meta.url);';

/**
 * @param {string} outdir
 * @param {import('esbuild').Plugin[]} [plugins]
 */
export async function buildCommandLine(outdir, plugins = []) {
  // Splitting keeps each command in a chunk of its own, so that it loads only what it needs.
  // Packages are bundled too: finding and opening their files was most of a command's start.
  await build({
    entryPoints: { vklab: 'cli/main.ts' },
    outdir,
    plugins: [...plugins, relocateSwaggerUi],
    bundle: true,
    splitting: true,
    // Less text to scan, with the names that a stack trace needs.
    minifyWhitespace: true,
    lineLimit: 200,
    banner: { js: `${REQUIRE}const bundleFolder_ = import.meta.dirname;` },
    platform: 'node',
    format: 'esm',
    target: 'node20',
    logLevel: 'warning',
  });
  await cp(join(SWAGGER_UI, 'static'), join(outdir, 'swagger-ui', 'static'), { recursive: true });
}
