// `npm test -- test/docs --update` writes these pages anew.
import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { startLab } from '../orchestrator/test-lab.ts';
import { renderCommandReference } from './command-reference.ts';
import { renderRouteReference } from './route-reference.ts';

test('docs/commands.md is what the commands say of themselves', async () => {
  await expect(await renderCommandReference()).toMatchFileSnapshot('../../docs/commands.md');
});

test('docs/api.md ends with the routes that a lab serves', async () => {
  const lab = await startLab();
  const { body: document } = await lab.call('GET /api/openapi.json');
  const [introduction] = /^.*?\n## Routes\n.*?\n(?=### |$)/s.exec(
    await readFile('docs/api.md', 'utf8'),
  );
  await expect(introduction + renderRouteReference(document)).toMatchFileSnapshot(
    '../../docs/api.md',
  );
});
