import { definedIn } from '../../core/devices/cpu-baseline.ts';
import { LabError } from '../../core/errors.ts';
import type { ToolchainOffer } from '../../core/protocol/build.ts';
import type { Variables } from '../../core/variables.ts';
import { keyOf } from '../cache/lru-folders.ts';
import { libcOf } from '../devices/abi.ts';
import { localTransport } from '../transports/local.ts';
import { chosenTools, identifyDetails, identifyTools, type Toolchain } from './toolchain.ts';

/** Asking every tool for its version would otherwise delay each poll. */
const FRESH_MS = 5 * 60 * 1000;

/** The toolchains that an agent builds with, by platform, and what it tells the lab of them. */
export class ToolchainCatalog {
  readonly #toolchains: Map<string, Toolchain>;
  readonly #env: Variables;
  #latest: { offers: Promise<ToolchainOffer[]>; at: number } | null = null;

  constructor(toolchains: Map<string, Toolchain>, env: Variables) {
    this.#toolchains = toolchains;
    this.#env = env;
  }

  all(): Promise<ToolchainOffer[]> {
    if (!this.#latest || performance.now() - this.#latest.at > FRESH_MS) {
      this.#latest = { offers: this.#describeAll(), at: performance.now() };
    }
    return this.#latest.offers;
  }

  /** The toolchain that the lab knows by this id, if this machine has it. */
  async find(id: string): Promise<Toolchain | undefined> {
    const offer = (await this.all()).find((it) => it.id === id);
    return offer && this.#toolchains.get(offer.platform);
  }

  /** Like `find`, for a build that others will run. It checks that the tools are still the same. */
  async require(id: string): Promise<Toolchain> {
    this.#latest = null;
    const toolchain = await this.find(id);
    if (toolchain) return toolchain;
    throw new LabError("This builder's tools have changed since it offered them.");
  }

  /** A toolchain that lacks a tool is not offered. */
  async #describeAll(): Promise<ToolchainOffer[]> {
    const described = [...this.#toolchains].map((entry) => describe(...entry, this.#env));
    const settled = await Promise.allSettled(described);
    return settled.flatMap((it) => (it.status === 'fulfilled' ? (it.value ?? []) : []));
  }
}

async function describe(
  platform: string,
  { cmakeArgs }: Toolchain,
  env: Variables,
): Promise<ToolchainOffer | null> {
  const machine = localTransport(env);
  // A distribution's cross compilers come with the same release of the C library as its own.
  const [tools, libc, details] = await Promise.all([
    identifyTools(cmakeArgs, machine),
    platform.startsWith('linux-') && machine.os === 'linux' ? libcOf(machine) : undefined,
    identifyDetails(cmakeArgs, machine),
  ]);
  // On Windows, CMake finds Visual Studio's compiler by itself.
  const { compiler, glslc } = chosenTools(cmakeArgs, env);
  if (tools[glslc] === null || (tools[compiler] === null && machine.os !== 'win32')) return null;
  // Where tools lie differs between machines. Only an NDK is known by nothing but its place.
  const ndk = definedIn(cmakeArgs, 'CMAKE_TOOLCHAIN_FILE');
  const settings = cmakeArgs.filter((arg) => !/[\\/]/.test(arg));
  return {
    platform,
    id: keyOf(platform, Object.values(tools), libc, details, ndk, settings),
    libc,
  };
}
