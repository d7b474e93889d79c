import { bootstrap } from './bootstrap.js';

bootstrap();

// npm moves to the package's root, but a path such as `--repo .` means the user's own folder.
process.chdir(process.env.INIT_CWD || '.');

// The command runs in this process, so that signals and its exit code need no forwarding.
process.argv.splice(2, 0, 'start');
import(new URL('../dist/vklab.js', import.meta.url).href);
