import type { Command } from 'commander';
import { requireLab } from '../client/environment.ts';
import { findDevices, nameOf } from '../client/find-devices.ts';

const EXAMPLES = `
Examples:
  vklab drain rack-3 --reason "new fans"   every device of that agent
  vklab drain rack-3 3090                  one of them, by a part of its name
  vklab drain adreno                       the one device in the lab with that in its name`;

export function define(command: Command): void {
  command
    .argument('<name>', 'an agent, or a device')
    .argument('[device]', "one of that agent's devices")
    .option('--reason <text>', 'what others are told', '')
    .addHelpText('after', EXAMPLES)
    .action(async (name: string, own: string | undefined, { reason }: { reason: string }) => {
      const lab = await requireLab(process.env);
      const { agents } = await lab.call('GET /api/agents');
      for (const found of findDevices(agents, name, own)) {
        await lab.call('POST /api/agents/:id/devices/:device/drain', {
          id: found.agent.id,
          device: found.device.id,
          body: { reason },
        });
        console.log(`Drained ${nameOf(found)}. It finishes its task, and gets no other.`);
      }
    });
}
