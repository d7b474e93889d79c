import { readFile } from 'node:fs/promises';
import { parseEnv } from 'node:util';
import { LabError } from '../../core/errors.ts';
import { runProgram } from './run-program.ts';
import type { Machine } from './this-machine.ts';

/** Where packages newer than the system's come from. */
export interface Distribution {
  /** The archive's addresses, as this machine's apt has them. */
  mirrors: string[];
  keyring: string;
  components: string[];
  /** A release whose Vulkan headers and glslc are new enough. */
  newerSuite: string;
  /** The same with its backports, which have a current Mesa and ggml. */
  newestSuite: string;
  /** Where to look for ggml's source package, in order. */
  sourceSuites: string[];
}

const FAMILIES = {
  ubuntu: {
    keyring: '/usr/share/keyrings/ubuntu-archive-keyring.gpg',
    components: ['main', 'universe'],
    newerSuite: 'resolute',
    newestSuite: 'resolute',
  },
  debian: {
    keyring: '/usr/share/keyrings/debian-archive-keyring.gpg',
    components: ['main'],
    newerSuite: 'trixie',
    newestSuite: 'trixie-backports',
  },
};

const DEBIAN_ALIASES = ['oldstable', 'stable', 'testing', 'unstable', 'sid'];

export async function findDistribution({ env }: Machine): Promise<Distribution> {
  // Without release information, apt answers even when its lists have been deleted.
  const query = ['indextargets', '--no-release-info', '--format', '$(RELEASE) $(REPO_URI)'];
  const sources = await runProgram('apt-get', query, { env });
  return describeDistribution(await readFile('/etc/os-release', 'utf8'), sources);
}

/** `sources` has a line `SUITE ADDRESS` for each of apt's indexes. */
export function describeDistribution(osRelease: string, sources: string): Distribution {
  const release = parseEnv(osRelease);
  // A derivative, such as Linux Mint, names the release that it is built on.
  const codename = release.UBUNTU_CODENAME ?? release.DEBIAN_CODENAME ?? release.VERSION_CODENAME;
  const family = release.UBUNTU_CODENAME ? FAMILIES.ubuntu : FAMILIES.debian;
  const mirrors = codename ? mirrorsOf(codename, sources) : [];
  if (!codename || mirrors.length === 0) {
    throw new LabError("apt's sources name no Debian or Ubuntu archive for this release.");
  }
  return { ...family, mirrors, sourceSuites: [...new Set([family.newestSuite, codename])] };
}

function mirrorsOf(codename: string, sources: string): string[] {
  const entries = sources.split('\n').map((line) => line.split(' '));
  const serving = (suites: string[]): string[] =>
    entries.flatMap(([suite = '', address]) =>
      address && !address.startsWith('cdrom:') && suites.includes(suite) ? [address] : [],
    );
  // Other publishers reuse a release's name, but only its own archive has its updates.
  const choices = [serving([`${codename}-updates`]), serving([codename]), serving(DEBIAN_ALIASES)];
  return [...new Set(choices.find((addresses) => addresses.length > 0))];
}
