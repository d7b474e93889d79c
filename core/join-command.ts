import { quote } from 'shlex';
import { literal } from './shell.ts';

/** The agent as one file, which needs only Node. The lab serves it under /api/agent-file/. */
export const AGENT_FILE = 'vklab-agent.mjs';

export const JOINING_SYSTEMS = {
  linux: 'Linux',
  macos: 'macOS',
  freebsd: 'FreeBSD, in sh',
  windows: 'Windows, in PowerShell',
};
export type JoiningSystem = keyof typeof JOINING_SYSTEMS;

/** What to install before the command is pasted. Backticks mark code. */
export const JOINING_NEEDS = `The machine needs Node 20.19 or later and a Vulkan driver. Unless another machine builds for it, it also needs git, a C++ compiler, CMake, Ninja, glslc and the Vulkan headers. Once the agent is downloaded, \`node ${AGENT_FILE} setup --for agent\` installs them or says how.`;

interface JoinOrder {
  url: string;
  sha256: string;
  /** A machine that has enrolled before needs none. */
  token?: string;
}

const CURL = `curl -fsSL -o ${AGENT_FILE}`;

/** Each system's own programs, so that only Node has to be installed first. */
const POSIX_TOOLS = {
  linux: { download: CURL, check: (sum) => `echo '${sum}  ${AGENT_FILE}' | sha256sum -c` },
  macos: { download: CURL, check: (sum) => `echo '${sum}  ${AGENT_FILE}' | shasum -a 256 -c` },
  freebsd: { download: `fetch -o ${AGENT_FILE}`, check: (sum) => `sha256 -c ${sum} ${AGENT_FILE}` },
} satisfies Record<string, { download: string; check: (sum: string) => string }>;

/**
 * Downloads the agent, checks it, enrols it and installs it as a service. The token is a variable,
 * since other users can read a process's arguments.
 */
export function joinCommand(system: JoiningSystem, order: JoinOrder): string {
  const { url, sha256, token } = order;
  const address = `${url}/api/agent-file/${AGENT_FILE}`;
  const install = `node ${AGENT_FILE} service install --url`;
  if (system === 'windows') {
    return [
      `Invoke-WebRequest -UseBasicParsing -OutFile ${AGENT_FILE} ${literal(address)}`,
      // One statement, since a console goes on with pasted lines after one has thrown.
      `if ((Get-FileHash ${AGENT_FILE}).Hash -eq '${sha256}') {`,
      ...(token ? [`  $env:VKLAB_JOIN_TOKEN = ${literal(token)}`] : []),
      `  ${install} ${literal(url)}`,
      ...(token ? ['  $env:VKLAB_JOIN_TOKEN = $null'] : []),
      `} else { throw '${AGENT_FILE} has the wrong checksum.' }`,
    ].join('\n');
  }
  const { download, check } = POSIX_TOOLS[system];
  const secret = token ? `VKLAB_JOIN_TOKEN=${quote(token)} ` : '';
  const steps = [
    `${download} ${quote(address)}`,
    check(sha256),
    `${secret}${install} ${quote(url)}`,
  ];
  return steps.join(' &&\n');
}

/** With a placeholder for a host that only the lab's own machine can reach. */
export function addressForOthers(url: string): string {
  return url.replace(/(?<=^https?:\/\/)(localhost|127(\.\d+){3}|\[::1\])(?=$|[:/])/, 'LAB_HOST');
}
