// `npm test -- test/docs --update` writes these pages anew.
import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { startLab } from '../orchestrator/test-lab.ts';
import { renderCommandReference } from './command-reference.ts';
import { renderRouteReference } from './route-reference.ts';

test('docs/reference/commands.md is what the commands say of themselves', async () => {
  await expect(await renderCommandReference()).toMatchFileSnapshot(
    '../../docs/reference/commands.md',
  );
});

test('docs/reference/api.md ends with the routes that a lab serves', async () => {
  const lab = await startLab();
  const { body: document } = await lab.call('GET /api/openapi.json');
  const [introduction] = /^.*?\n## Routes\n.*?\n(?=### |$)/s.exec(
    await readFile('docs/reference/api.md', 'utf8'),
  );
  await expect(introduction + renderRouteReference(document)).toMatchFileSnapshot(
    '../../docs/reference/api.md',
  );
});
