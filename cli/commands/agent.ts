import { once } from 'node:events';
import { type Command, Option } from 'commander';
import { type Logger, pino } from 'pino';
import { runAgent } from '../../agent/agent.ts';
import type { AgentContext } from '../../agent/context.ts';
import type { Invitation } from '../../agent/lease/credentials.ts';
import type { RemoteHost } from '../../agent/transports/remote/remote-host.ts';
import { InputError, LabError, messageOf } from '../../core/errors.ts';
import { lockFolder } from '../folder-lock.ts';
import { version } from '../installation.ts';
import { interruption } from '../interruption.ts';
import { readLabUrl, readToken } from '../lab-address.ts';
import { type BuildingFlags, createAgentContext } from '../machine/agent-context.ts';
import { agentFolder } from '../machine/folders.ts';
import {
  addComfortOptions,
  addRemoteOptions,
  destinationOf,
  type RemoteFlags,
} from '../options/remote-host.ts';
import { addSandboxOptions, chooseContainment, type SandboxFlags } from '../options/sandbox.ts';
import { addBuildingOptions } from '../options/shared-builds.ts';

interface AgentOptions extends SandboxFlags, RemoteFlags, BuildingFlags {
  refuseUntrusted?: true;
  waitForParent?: true;
  url?: string;
  name?: string;
}

const EXAMPLES = `
The first start needs a join token in VKLAB_JOIN_TOKEN. The agent then keeps its own credential.

Examples:
  VKLAB_JOIN_TOKEN=... vklab agent --url https://lab.example.org
  vklab agent --url https://lab.example.org --name rack-3
  vklab agent --url https://lab.example.org --build-only --build-for linux-arm64
  vklab agent --url https://lab.example.org --ssh pi@board.local
  vklab agent --url https://lab.example.org --adb R5CX10ABCDE`;

export function define(command: Command): void {
  command
    .option('--url <url>', "the lab's address (default: VKLAB_URL)")
    .option(
      '--name <name>',
      'what the lab calls this agent when it enrols (default: the host name)',
    )
    .addOption(
      new Option('--refuse-untrusted', 'take no untrusted work').conflicts('allowUnsandboxed'),
    );
  command.addOption(new Option('--wait-for-parent').hideHelp());
  addBuildingOptions(command);
  addRemoteOptions(command);
  addComfortOptions(command);
  addSandboxOptions(command);
  command.addHelpText('after', EXAMPLES).action(serveLab);
}

async function serveLab(options: AgentOptions): Promise<void> {
  const { env } = process;
  const invitation = readInvitation(options, env);
  const destination = destinationOf(options, env);
  const signal = AbortSignal.any([interruption(), parentGone()]);
  const labIsReady = options.waitForParent && messageFromParent(signal);
  const logger = pino({ base: null, timestamp: pino.stdTimeFunctions.isoTime }, process.stderr);
  const folder = destination?.folder ?? agentFolder(env);
  const unlock = await lockFolder(folder, 'agent');
  let remote: RemoteHost | undefined;
  try {
    remote = await destination?.reach(signal);
    const machine = await createAgentContext(options, {
      ...invitation,
      version: version(),
      env,
      folder,
      logger,
      signal,
      remote,
    });
    const name = options.name?.trim() || machine.host.name;
    const context = options.refuseUntrusted
      ? machine
      : await withSandbox(machine, options, logger, signal);
    await runAgent({
      ...invitation,
      name,
      version: version(),
      folder,
      context,
      logger,
      signal,
      labIsReady,
      onJoined: tellParent,
    });
  } catch (error) {
    if (!signal.aborted) throw error;
    logger.info({ reason: messageOf(signal.reason) }, 'stopped');
  } finally {
    await remote?.close();
    await unlock();
  }
}

async function withSandbox(
  context: AgentContext,
  flags: SandboxFlags,
  logger: Logger,
  signal: AbortSignal,
): Promise<AgentContext> {
  const { containment, problem } = await chooseContainment(context, flags, process.env, signal);
  const untrustedWork = containment?.work ?? 'refused';
  if (problem) logger.warn({ reason: problem, untrustedWork }, 'no sandbox');
  return { ...context, containment };
}

function readInvitation(options: AgentOptions, env: NodeJS.ProcessEnv): Invitation {
  const url = readLabUrl(options.url, '--url') ?? readLabUrl(env.VKLAB_URL, 'VKLAB_URL');
  if (!url) throw new InputError("Give the lab's address with --url or in VKLAB_URL.");
  return { url, joinToken: readToken(env.VKLAB_JOIN_TOKEN, 'VKLAB_JOIN_TOKEN') };
}

/** `vklab up` holds a channel to its agent, which closes even when it is killed. */
function parentGone(): AbortSignal {
  const controller = new AbortController();
  const abort = (): void => controller.abort(new LabError('Its parent process has ended.'));
  process.once('disconnect', abort);
  if (process.send && !process.connected) abort();
  process.channel?.unref();
  return controller.signal;
}

/** Also resolves on an abort, which the agent's next step then meets. */
async function messageFromParent(signal: AbortSignal): Promise<void> {
  process.channel?.ref();
  await once(process, 'message', { signal }).catch(() => {});
  process.channel?.unref();
}

function tellParent(): void {
  if (process.connected) process.send?.({ ready: true });
}
