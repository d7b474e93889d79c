import * as z from 'zod';
import { argumentsFor, BASELINE_NAMES } from '../devices/cpu-baseline.ts';
import { deviceSchema } from '../devices/device.ts';
import { VENDOR_NAMES } from '../devices/vendors.ts';
import { sectionOf } from '../options/yaml-section.ts';
import { buildRecipeSchema } from '../protocol/job.ts';
import { bySuite, DEFAULT_SUITES, SUITE_NAMES, suiteNamed } from '../suites/registry.ts';
import { SHIPPED_NAMES } from '../twins/shipped.ts';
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
import { nightly } from './nightly-section.ts';
import { notices } from './notices-section.ts';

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

const FILE = /\/|\.(json|txt)$/i;
const shipped = word(SHIPPED_NAMES);

/** A shipped twin's name, or a file's path from the root of the repository. */
const twin = text.transform((value, context) => {
  if (FILE.test(value)) return value.replace(/^\.?\//, '');
  const { data, error } = shipped.safeParse(value);
  for (const { message } of error?.issues ?? []) context.addIssue(message);
  return data ?? z.NEVER;
});

const target = section({
  device,
  env: namedEntries(variablesSchema.keyType, scalar.pipe(variablesSchema.valueType)),
  twin: twin.optional(),
  required: flag.default(true),
  suites: list(word(SUITE_NAMES))
    .refine((suites) => suites.length > 0, 'names no suite')
    .transform((suites) => [...new Set(suites)])
    .default(DEFAULT_SUITES),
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

/** Switches between code paths. Those that choose a GPU or flood the log are left out. */
const DEFAULT_SETTINGS = [
  'GGML_VK_{DISABLE,ENABLE,FORCE,ALLOW,PREFER}_*',
  'GGML_VK_{MAX_NODES_PER_SUBMIT,SERIALIZE_SUBMISSIONS,SUBALLOCATION_BLOCK_SIZE}',
];

const githubKeys = section({
  paths: list(text).optional(),
  branches: list(text),
  settings: list(text.startsWith('GGML_VK_', 'must begin with GGML_VK_')).default(DEFAULT_SETTINGS),
});

const trustKeys = section({
  approval: word(['required', 'never']).default('required'),
  allow: list(text.transform((login) => login.replace(/^@/, '').toLowerCase())),
});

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
