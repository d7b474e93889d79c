import { namesDrivers } from '../../agent/devices/unpacked-drivers.ts';
import {
  findPostgresBinaries,
  OLDEST_POSTGRES,
} from '../../orchestrator/store/postgres-binaries.ts';
import { hasOldLavapipe, LAVAPIPE_MANIFEST } from '../machine/vulkan-manifests.ts';
import {
  type Detection,
  type DetectionContext,
  detectCompiler,
  detectLoader,
  detectSpirvHeaders,
  detectValidationLayer,
  detectVulkanHeaders,
  driver,
  findGlslc,
  foundAt,
  program,
} from './detection.ts';
import { buildIntelShim } from './intel-shim.ts';
import { unpackMesa } from './newer-mesa.ts';
import { unpackNewer } from './newer-packages.ts';
import { hasApt, type SystemPackage } from './system-packages.ts';
import type { Machine } from './this-machine.ts';

export const PURPOSES = ['lab', 'agent', 'compile', 'tests', 'ci'] as const;
export type SetupPurpose = (typeof PURPOSES)[number];

const TESTING: SetupPurpose[] = ['tests', 'ci'];

/** Compile-only devices are added to a lab or an agent, or serve `vklab compare` alone. */
const WITH_AGENT = PURPOSES.filter((purpose) => purpose !== 'compile');

export function isTesting(purpose: SetupPurpose): boolean {
  return TESTING.includes(purpose);
}

export interface Requirement {
  name: string;
  why: string;
  purposes: readonly SetupPurpose[];
  /** Left out where it always applies. */
  applies?: (purpose: SetupPurpose, env: NodeJS.ProcessEnv) => boolean;
  detect: (context: DetectionContext) => Detection | Promise<Detection>;
  /** Left out where only the data folder can have it. */
  apt?: SystemPackage;
  /** How it gets into the data folder when the system's package is too old or does not exist. */
  newer?: { install: (dataFolder: string, machine: Machine) => Promise<void>; cost?: string };
  /** What to install on a system without apt. */
  elsewhere: string;
}

const SDK = 'the Vulkan SDK, with VULKAN_SDK set';

const NEWER_MESA = { install: unpackMesa, cost: 'a 65 MB download that unpacks to 300 MB' };
const ONLY_WITH_APT = 'Debian or Ubuntu, which a container can give';

const onLinux = (): boolean => process.platform === 'linux';

/** A program on the PATH, whose package has the same name. */
function programNamed(name: string, why: string, purposes: Requirement['purposes']): Requirement {
  return { name, why, purposes, detect: program(name), apt: { name }, elsewhere: name };
}

export const REQUIREMENTS: Requirement[] = [
  programNamed('git', 'moves commits to the agents', PURPOSES),
  {
    name: 'C++ compiler',
    why: 'builds ggml, the probe and the layer',
    purposes: PURPOSES,
    detect: detectCompiler,
    apt: { name: 'g++' },
    elsewhere: 'GCC, Clang or MSVC with C++17',
  },
  {
    name: 'CMake',
    why: 'configures builds',
    purposes: PURPOSES,
    detect: program('cmake'),
    apt: { name: 'cmake' },
    elsewhere: 'CMake 3.19 or later',
  },
  {
    name: 'Ninja',
    why: 'runs builds',
    purposes: PURPOSES,
    detect: program('ninja', 'ninja-build'),
    apt: { name: 'ninja-build' },
    elsewhere: 'Ninja',
  },
  {
    ...programNamed('ccache', 'keeps objects, so that an undone edit is not compiled', PURPOSES),
    applies: onLinux,
  },
  {
    name: 'glslc',
    why: 'compiles shaders',
    purposes: PURPOSES,
    detect: (context) => foundAt(findGlslc(context)),
    apt: { name: 'glslc' },
    newer: { install: (folder, machine) => unpackNewer('glslc', folder, machine) },
    elsewhere: `shaderc, or ${SDK}`,
  },
  {
    name: 'Vulkan loader',
    why: 'links programs to the drivers',
    purposes: PURPOSES,
    detect: detectLoader,
    apt: { name: 'libvulkan-dev' },
    elsewhere: `the Vulkan loader's development files, or ${SDK}`,
  },
  {
    name: 'Vulkan headers',
    why: "compile ggml's Vulkan backend",
    purposes: PURPOSES,
    detect: detectVulkanHeaders,
    apt: { name: 'libvulkan-dev' },
    newer: { install: (folder, machine) => unpackNewer('headers', folder, machine) },
    elsewhere: `Vulkan-Headers 1.4.309 or later, or ${SDK}`,
  },
  {
    name: 'SPIR-V headers',
    why: "compile ggml's Vulkan backend",
    purposes: PURPOSES,
    detect: detectSpirvHeaders,
    apt: { name: 'spirv-headers' },
    elsewhere: `SPIRV-Headers, or ${SDK}`,
  },
  {
    name: 'Vulkan driver',
    why: 'runs shaders',
    purposes: ['agent'],
    applies: onLinux,
    detect: driver(/\.json$/),
    apt: { name: 'mesa-vulkan-drivers' },
    elsewhere: "your GPU's Vulkan driver",
  },
  {
    name: 'lavapipe',
    why: 'runs shaders where there is no GPU',
    purposes: ['lab', ...TESTING],
    applies: onLinux,
    detect: driver(LAVAPIPE_MANIFEST),
    apt: { name: 'mesa-vulkan-drivers' },
    elsewhere: "Mesa's Vulkan drivers",
  },
  {
    name: 'Current lavapipe',
    why: "the system's crashes on unchanged ggml",
    purposes: ['lab', 'agent'],
    applies: (_, env) =>
      hasOldLavapipe(env) && !namesDrivers(env) && hasApt(env) && process.arch.endsWith('64'),
    detect: ({ own }) => foundAt(own.mesa),
    newer: NEWER_MESA,
    elsewhere: 'Mesa 23 or later',
  },
  {
    name: 'Current Mesa',
    why: "has vendors' drivers, and drm-shims that fake their GPUs",
    purposes: ['compile'],
    detect: ({ own }) => foundAt(own.mesa),
    newer: NEWER_MESA,
    elsewhere: ONLY_WITH_APT,
  },
  {
    ...programNamed('python3', "builds Intel's drm-shim", ['compile', 'ci']),
    detect: program('/usr/bin/python3'),
  },
  {
    ...programNamed('pkg-config', "builds Intel's drm-shim", ['compile', 'ci']),
    detect: program('/usr/bin/pkg-config'),
  },
  {
    name: "Intel's drm-shim",
    why: "fakes Intel's GPUs, and has no package",
    purposes: ['compile'],
    detect: ({ own }) => foundAt(own.intelShim),
    newer: { install: buildIntelShim, cost: 'a 90 MB download and about a minute of one core' },
    elsewhere: ONLY_WITH_APT,
  },
  {
    name: 'Validation layer',
    why: 'checks how ggml uses Vulkan, at night',
    purposes: WITH_AGENT,
    applies: onLinux,
    detect: detectValidationLayer,
    apt: { name: 'vulkan-validationlayers' },
    elsewhere: `the Khronos validation layer, or ${SDK}`,
  },
  {
    name: 'bubblewrap',
    why: 'keeps untrusted code in a sandbox',
    purposes: WITH_AGENT,
    applies: onLinux,
    detect: program('bwrap'),
    apt: { name: 'bubblewrap' },
    elsewhere: 'bubblewrap 0.8 or later',
  },
  programNamed('curl', "sends the model suite's requests to llama-server", WITH_AGENT),
  {
    name: 'PostgreSQL',
    why: 'keeps runs and queues',
    purposes: ['lab', ...TESTING],
    applies: (purpose, env) => isTesting(purpose) || !env.DATABASE_URL,
    detect: async () => foundAt(await findPostgresBinaries()),
    apt: { name: 'postgresql', service: 'postgresql' },
    elsewhere: `the PostgreSQL server, ${OLDEST_POSTGRES} or later, with pg_ctl on the PATH`,
  },
  {
    name: 'Redis',
    why: 'backs the queues in the tests',
    purposes: TESTING,
    detect: program('redis-server'),
    apt: { name: 'redis-server', service: 'redis-server' },
    elsewhere: 'Redis, or Valkey under the name redis-server',
  },
  {
    name: 'OpenSSH server',
    why: 'plays a remote host in the tests',
    purposes: TESTING,
    detect: program('sshd', '/usr/sbin/sshd'),
    apt: { name: 'openssh-server', service: 'ssh' },
    elsewhere: 'OpenSSH',
  },
  {
    ...programNamed('adb', 'drives a stand-in phone in the tests', TESTING),
    elsewhere: 'the Android SDK platform tools',
  },
  programNamed('mksh', 'is the shell of that phone', TESTING),
  programNamed('toybox', 'is all other tools of that phone', TESTING),
  {
    name: 'Arm compiler',
    why: 'builds for linux-arm64 in the tests',
    purposes: ['ci'],
    detect: program('aarch64-linux-gnu-g++'),
    apt: { name: 'g++-aarch64-linux-gnu' },
    elsewhere: 'GCC for aarch64-linux-gnu',
  },
  {
    name: 'qemu',
    why: 'runs what that compiler builds',
    purposes: ['ci'],
    detect: program('qemu-aarch64'),
    apt: { name: 'qemu-user' },
    elsewhere: "qemu's user-mode emulator for aarch64",
  },
  {
    name: 'MinGW',
    why: 'builds for Windows in the tests',
    purposes: ['ci'],
    detect: program('x86_64-w64-mingw32-g++-posix'),
    apt: { name: 'g++-mingw-w64-x86-64-posix' },
    elsewhere: 'MinGW-w64 with POSIX threads',
  },
  {
    name: 'Wine',
    why: 'plays Windows in the tests',
    purposes: ['ci'],
    detect: program('wine'),
    apt: { name: 'wine' },
    elsewhere: 'Wine 8 or later, for x64',
  },
  {
    ...programNamed('Xvfb', 'is the display without which Wine has no Vulkan', ['ci']),
    apt: { name: 'xvfb' },
  },
  {
    ...programNamed('ps', 'finds stray processes in the tests, as on FreeBSD and macOS', TESTING),
    apt: { name: 'procps' },
    elsewhere: 'procps',
  },
  {
    ...programNamed('systemd-analyze', "checks the agent's unit in the tests", ['ci']),
    apt: { name: 'systemd' },
    elsewhere: 'systemd',
  },
  {
    name: 'Chromium',
    why: 'drives the dashboard in the tests',
    purposes: ['ci'],
    detect: program('chromium', 'chromium-browser', 'google-chrome'),
    apt: { name: 'chromium' },
    elsewhere: 'Chromium or Chrome',
  },
  programNamed('clang-format', 'checks the format of native/', ['ci']),
  programNamed('clang-tidy', 'lints native/', ['ci']),
];
