import Table from 'cli-table3';
import { type Command, Option } from 'commander';
import { describeHost } from '../../agent/devices/host.ts';
import type { ProbeReport } from '../../agent/devices/probe.ts';
import { probeHost } from '../../agent/devices/unpacked-drivers.ts';
import { hostVariables } from '../../agent/platforms/host-variables.ts';
import { localTransport } from '../../agent/transports/local.ts';
import { capabilitiesOf } from '../../core/devices/capabilities.ts';
import { classOf } from '../../core/devices/classes.ts';
import { type Device, type Host, isSoftware } from '../../core/devices/device.ts';
import {
  architectureOf,
  describeDriverVersion,
  driverReleaseOf,
  vendorOf,
} from '../../core/devices/vendors.ts';
import { InputError } from '../../core/errors.ts';
import type { Agent } from '../../core/protocol/fleet.ts';
import { printable } from '../../core/reports/document.ts';
import { count } from '../../core/text-format.ts';
import { labFromEnvironment } from '../client/environment.ts';
import { interruption } from '../interruption.ts';
import { machineProbe } from '../machine/build-tools.ts';
import { findUnpackedDrivers } from '../machine/unpacked-mesa.ts';
import { addRemoteOptions, destinationOf, type RemoteFlags } from '../options/remote-host.ts';
import { exportBanner, exportDevice } from '../output/twin-export.ts';

interface DevicesOptions extends RemoteFlags {
  json?: boolean;
  lab?: boolean;
  exportTwin?: string | true;
  banner?: string;
}

interface Listing {
  json: unknown;
  text: string;
  devices: Device[];
}

const EXAMPLES = `
Examples:
  vklab devices          this machine's GPUs
  vklab devices --json   with their limits, features and extensions
  vklab devices --lab    the GPUs of every enrolled agent
  vklab devices --ssh pi@board.local
  vklab devices --adb R5CX10ABCDE
  vklab devices --export-twin > my-gpu.json
  vklab devices --export-twin --banner bug-report.log > their-gpu.json`;

const COLUMNS = ['Device', 'Vendor', 'Type', 'Driver', 'Subgroup', 'Capabilities'];

export function define(command: Command): void {
  addRemoteOptions(command);
  command
    .addOption(
      new Option('--lab', "list a lab's enrolled devices instead").conflicts(['ssh', 'adb']),
    )
    .option('--json', 'print one JSON document')
    .option('--export-twin [device]', 'print a twin of the GPU, or of one by its index or name')
    .option('--banner <file>', "make a partial twin from ggml's banner in a log, or - for stdin")
    .addHelpText('after', EXAMPLES)
    .action(async (options: DevicesOptions) => {
      if (options.banner !== undefined) return print(await exportBanner(options.banner));
      const { json, text, devices } = await (options.lab ? listLab : listHost)(
        process.env,
        options,
      );
      if (options.exportTwin !== undefined) return print(exportDevice(devices, options.exportTwin));
      return options.json ? print(json) : console.log(text);
    });
}

function print(json: unknown): void {
  console.log(JSON.stringify(json, null, 2));
}

async function listHost(env: NodeJS.ProcessEnv, flags: RemoteFlags): Promise<Listing> {
  const signal = interruption();
  const remote = await destinationOf(flags, env)?.reach(signal);
  try {
    const probe = await machineProbe(env, signal, remote?.host);
    const transport = remote?.transport ?? localTransport(hostVariables(env));
    const unpackedDrivers = remote ? undefined : () => findUnpackedDrivers(env);
    const report = await probeHost({ probe, transport, unpackedDrivers }, { signal });
    return listingOf(report, remote?.host ?? (await describeHost()));
  } finally {
    await remote?.close();
  }
}

function listingOf({ loader, devices }: ProbeReport, host: Host): Listing {
  const described = devices.map((device) => ({
    ...device,
    class: classOf(device, host),
    software: isSoftware(device),
    vendor: vendorOf(device),
    architecture: architectureOf(device),
    driverRelease: driverReleaseOf(device),
  }));
  const rows = devices.map((device) => [String(device.index), ...cellsOf(device)]);
  const none = 'Vulkan lists no device. `vklab doctor` says what this machine lacks.';
  return {
    json: { host, loader, devices: described },
    devices,
    text: rows.length > 0 ? tabulate(['Index', ...COLUMNS], rows) : none,
  };
}

async function listLab(env: NodeJS.ProcessEnv): Promise<Listing> {
  const lab = await labFromEnvironment(env);
  if (!lab) throw new InputError('No lab is running here. Set VKLAB_URL, or start `vklab up`.');
  const { agents } = await lab.call('GET /api/agents');
  const rows = agents.flatMap((agent) =>
    agent.devices.map((device) => [nameOf(agent), stateOf(agent, device), ...cellsOf(device)]),
  );
  const none = `No device is enrolled at ${lab.url}.`;
  return {
    json: { agents },
    devices: agents.flatMap(({ devices }) => devices),
    text: rows.length > 0 ? tabulate(['Agent', 'State', ...COLUMNS], rows) : none,
  };
}

function nameOf({ name, version }: Agent): string {
  return version ? `${name}\nvklab ${printable(version)}` : name;
}

function stateOf({ connected, pause }: Agent, device: Agent['devices'][number]): string {
  const { quarantine, strikes, checks } = device.fitness;
  const { drain } = device;
  const checked = checks[0]?.outcome;
  const presence = connected ? 'connected' : 'away';
  const lines = [
    pause ? `paused: ${pause}` : presence,
    drain && `drained by ${[drain.by, drain.reason].filter(Boolean).join(': ')}`,
    quarantine && `quarantined: ${quarantine.reason}`,
    !quarantine && strikes.length > 0 && count(strikes.length, 'strike'),
    checked && `last check ${checked}`,
  ];
  const wrap = (line: string): string => line.replace(/(.{1,28})(?: |$)/g, '$1\n').trimEnd();
  return lines.flatMap((line) => (line ? wrap(printable(line)) : [])).join('\n');
}

function cellsOf(device: Device): string[] {
  const capabilities = capabilitiesOf(device).map(({ name }) => name);
  return [
    device.name,
    [vendorOf(device), architectureOf(device)].filter(Boolean).join('\n'),
    isSoftware(device) ? 'software' : device.type,
    `${device.driver.name}\n${describeDriverVersion(device)}`,
    String(device.subgroupSize),
    [...(device.features.shaderFloat16 ? ['fp16'] : []), ...capabilities].join('\n'),
  ];
}

function tabulate(head: string[], rows: string[][]): string {
  const table = new Table({ head, style: { head: [], border: [] } });
  table.push(...rows);
  return table.toString();
}
