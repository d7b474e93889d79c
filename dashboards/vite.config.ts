import { defineConfig, type Plugin } from 'vite';

/**
 * The pages trust the lab's replies, and use core's constants and functions without the schemas
 * that stand beside them. A bundler can't know that making a schema does nothing else, so it is told.
 */
const withoutSchemas: Plugin = {
  name: 'without-schemas',
  transform: {
    filter: { id: /\/core\/.*\.ts$/, code: 'zod' },
    handler(code) {
      const schemas = this.parse(code)
        .body.map((node) => (node.type === 'ExportNamedDeclaration' ? node.declaration : node))
        .flatMap((node) => (node?.type === 'VariableDeclaration' ? node.declarations : []))
        .flatMap(({ id, init }) => ('name' in id && /Schema$/.test(id.name) && init ? init : []));
      return schemas.reduceRight(
        (text, { start, end }) =>
          `${text.slice(0, start)}/* @__PURE__ */ (() => ${text.slice(start, end)})()${text.slice(end)}`,
        code,
      );
    },
  },
  generateBundle(_, bundle) {
    for (const file of Object.values(bundle)) {
      if (file.type === 'chunk' && file.moduleIds.some((id) => id.includes('/node_modules/zod/'))) {
        this.error(
          `${file.fileName} holds zod. A page may import a schema's type, but not the schema.`,
        );
      }
    }
  },
};

export default defineConfig({
  plugins: [withoutSchemas],
  logLevel: 'warn',
  build: {
    outDir: '../dist/dashboard',
    emptyOutDir: true,
    cssCodeSplit: false,
    // The content security policy allows no `data:` address.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    rolldownOptions: {
      treeshake: {
        manualPureFunctions: ['z'],
        moduleSideEffects: (id) => !/\/(zod|core)\//.test(id),
      },
      // "use client" means something only to a server that renders React.
      onwarn: (warning, warn) => warning.code !== 'MODULE_LEVEL_DIRECTIVE' && warn(warning),
    },
  },
});
