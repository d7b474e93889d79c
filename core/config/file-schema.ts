import * as z from 'zod';
import { argumentsFor, BASELINE_NAMES } from '../devices/cpu-baseline.ts';
import { deviceSchema } from '../devices/device.ts';
import { VENDOR_NAMES } from '../devices/vendors.ts';
import { sectionOf } from '../options/yaml-section.ts';
import { buildRecipeSchema, DEFAULT_SUITE } from '../protocol/job.ts';
import { bySuite, SUITE_NAMES, suiteNamed } from '../suites/registry.ts';
import { variablesSchema } from '../variables.ts';
import {
  commandArguments,
  flag,
  list,
  namedEntries,
  scalar,
  section,
  text,
  word,
} from '../yaml/values.ts';
import { DEFAULT_BUILD_TARGET } from './default-paths.ts';
import { githubKeys, trustKeys } from './github-keys.ts';
import { nightly } from './nightly-section.ts';
import { notices } from './notices-section.ts';
import { twin } from './twin-key.ts';

/**
 * One list serves ggml and llama.cpp, since CMake passes over options that it doesn't know.
 * GGML_BUILD_TESTS is left alone: ggml sets it by itself, and llama.cpp has no ggml/tests.
 */
const DEFAULT_CMAKE_ARGS = [
  '-DGGML_VULKAN=ON',
  '-DGGML_NATIVE=OFF',
  '-DGGML_BUILD_EXAMPLES=OFF',
  '-DLLAMA_BUILD_TESTS=ON',
  '-DLLAMA_BUILD_EXAMPLES=OFF',
  '-DLLAMA_BUILD_TOOLS=OFF',
  '-DLLAMA_BUILD_SERVER=OFF',
  '-DLLAMA_CURL=OFF',
  '-DLLAMA_OPENSSL=OFF',
];

const build = section({
  target: text.pipe(buildRecipeSchema.shape.target).default(DEFAULT_BUILD_TARGET),
  cpu: list(word(BASELINE_NAMES)),
  'cmake-args': commandArguments,
}).transform(({ target, cpu, 'cmake-args': args }) => ({
  target,
  cmakeArgs: [...DEFAULT_CMAKE_ARGS, ...cpu.flatMap(argumentsFor), ...args],
}));

const suiteSections = bySuite(({ options }) => sectionOf(options));

const device = section({
  vendor: word(VENDOR_NAMES).optional(),
  name: text.optional(),
  driver: text.optional(),
  type: word(deviceSchema.shape.type.options, { software: 'cpu' }).optional(),
  os: word(['linux', 'android', 'freebsd', 'win32', 'darwin'], {
    windows: 'win32',
    macos: 'darwin',
  }).optional(),
  arch: word(['x64', 'arm64', 'arm', 'riscv64', 'loong64', 'ppc64', 's390x'], {
    x86_64: 'x64',
    amd64: 'x64',
    aarch64: 'arm64',
  }).optional(),
  extensions: list(text.regex(/^VK_\w+$/i, 'must name one Vulkan extension')).optional(),
});

const target = section({
  device,
  env: namedEntries(variablesSchema.keyType, scalar.pipe(variablesSchema.valueType)),
  twin: twin.optional(),
  required: flag.default(true),
  suites: list(word(SUITE_NAMES))
    .refine((suites) => suites.length > 0, 'names no suite')
    .transform((suites) => [...new Set(suites)])
    .default([DEFAULT_SUITE]),
  ...suiteSections,
}).superRefine(({ twin, suites }, context) => {
  const unfit = twin && suites.find((name) => !suiteNamed(name).runsUnderTwin);
  const message = `can't hold \`${unfit}\`, since a twin is never timed`;
  if (unfit) context.addIssue({ code: 'custom', path: ['suites'], message });
});

const targetName = z
  .string()
  .regex(/^\w[\w.+-]{0,63}$/, 'must be a name of up to 64 letters, digits and `_.+-`');

const targets = namedEntries(targetName, target).transform((byName) =>
  Object.entries(byName).map(([name, settings]) => ({ name, ...settings })),
);

/** From the keys of `vklab.yml` to a Config. */
export const fileSchema = section({
  build,
  ...suiteSections,
  targets,
  nightly,
  notices,
  github: githubKeys,
  trust: trustKeys,
});
