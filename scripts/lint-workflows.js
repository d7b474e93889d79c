// Checks the workflows with actionlint. One that is not on the PATH comes from conda-forge.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import which from 'which';
import { root, run } from './bootstrap.js';

const EXAMPLE = 'examples/llama.cpp/workflow.yml';
const PREFIX = join(root, '.cache', 'actionlint');

const actionlint = which.sync('actionlint', { nothrow: true }) ?? join(PREFIX, 'bin', 'actionlint');
if (!existsSync(actionlint)) {
  const wanted = ['--override-channels', '--channel', 'conda-forge', 'actionlint=1.7.12'];
  run('micromamba', ['create', '--yes', '--quiet', '--prefix', PREFIX, ...wanted]);
}

// With a local path, actionlint reads action.yml and checks the example's inputs against it.
const input = readFileSync(join(root, EXAMPLE), 'utf8').replace('OWNER/vklab@main', './');
const lint = execaSync({ cwd: root, stdout: 'inherit', stderr: 'inherit', reject: false });
const results = [lint(actionlint), lint({ input })(actionlint, ['-stdin-filename', EXAMPLE, '-'])];
if (results.some(({ failed }) => failed)) process.exitCode = 1;
