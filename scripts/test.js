import { join } from 'node:path';
import { bootstrap, root, run } from './bootstrap.js';

// Tests never touch the user's own lab, and one build of ggml serves them all.
process.env.VKLAB_DATA_DIR = process.env.VKLAB_DATA_DIR || join(root, '.cache', 'vklab');

bootstrap();
run(process.execPath, ['dist/vklab.js', 'setup', '--for', 'tests']);

process.argv.splice(2, 0, 'run');
import(new URL('../node_modules/vitest/vitest.mjs', import.meta.url).href);
