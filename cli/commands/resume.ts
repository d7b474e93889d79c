import type { Command } from 'commander';
import { describeResuming } from '../../core/health/quarantine.ts';
import { requireLab } from '../client/environment.ts';
import { findDevices, nameOf } from '../client/find-devices.ts';

const EXAMPLES = `
It ends a drain. A quarantined device is tried at once, and is back when it passes what it failed.

Examples:
  vklab resume rack-3        every device of that agent
  vklab resume rack-3 3090   one of them, by a part of its name`;

export function define(command: Command): void {
  command
    .argument('<name>', 'an agent, or a device')
    .argument('[device]', "one of that agent's devices")
    .addHelpText('after', EXAMPLES)
    .action(async (name: string, own: string | undefined) => {
      const lab = await requireLab(process.env);
      const { agents } = await lab.call('GET /api/agents');
      for (const found of findDevices(agents, name, own)) {
        const { id, drain, fitness } = found.device;
        if (drain || fitness.quarantine) {
          await lab.call('POST /api/agents/:id/devices/:device/resume', {
            id: found.agent.id,
            device: id,
          });
          console.log(`Resumed ${nameOf(found)}. ${describeResuming(fitness)}`);
        } else console.log(`${nameOf(found)} is neither drained nor quarantined.`);
      }
    });
}
