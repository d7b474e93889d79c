import type { Command } from 'commander';
import { InputError } from '../../core/errors.ts';
import type { ClassSkip } from '../../core/protocol/health.ts';
import { printable } from '../../core/reports/document.ts';
import { shortId } from '../../core/text-format.ts';
import { requireLab } from '../client/environment.ts';

const EXAMPLES = `
Examples:
  vklab skips
  vklab skips --lift 019b5c1e-7d1a-7c52-a3f0-5e8d2b6f4a90   once a new driver has mended it`;

export function define(command: Command): void {
  command
    .option('--lift <id>', 'let the class run it again')
    .option('--json', 'print one JSON document')
    .addHelpText('after', EXAMPLES)
    .action(async ({ lift, json }: { lift?: string; json?: boolean }) => {
      const lab = await requireLab(process.env);
      if (lift?.trim() === '') throw new InputError('--lift needs the id of a skip.');
      if (lift) await lab.call('DELETE /api/skips/:id', { id: lift.trim() });
      const { skips } = await lab.call('GET /api/fleet');
      const text = skips.map(describe).join('\n\n') || 'The lab keeps no case off any class.';
      console.log(json ? JSON.stringify({ skips }, null, 2) : text);
    });
}

function describe(skip: ClassSkip): string {
  const trees = skip.blamedTree ? `, in tree ${shortId(skip.blamedTree)} alone` : '';
  const lines = [
    skip.ops,
    `  of ${skip.repository}${trees}, on ${skip.class}`,
    `  since ${skip.at.slice(0, 10)}: ${skip.reason}`,
    `  vklab skips --lift ${skip.id}`,
  ];
  return printable(lines.join('\n'));
}
