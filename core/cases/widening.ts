import { isDocument, isSourceOf, isTestFile, readTestDiff } from './test-change.ts';

// A trace shows what ggml asks of the GPU for a case. These rules say when a change can matter in
// other ways, so that `scope: affected` must run every case. llama.cpp has its ggml under `ggml/`.

const SHADERS = /^(ggml\/)?src\/ggml-vulkan\/vulkan-shaders\//;
/** Not their generator, nor the feature tests, whose results the host code is built with. */
const SHADER_SOURCE = /^(ggml\/)?src\/ggml-vulkan\/vulkan-shaders\/[^/]+\.(comp|glsl)$/;
const HOST_CODE = /^(ggml\/)?src\/ggml-vulkan\/[^/]+\.(cpp|h|hpp)$/;
const OTHER_BACKEND =
  /^(ggml\/)?(src\/ggml-(?!cpu|vulkan)[^/]+\/|include\/ggml-(?!cpu|cpp|alloc|backend|vulkan))/;
const ALLOCATOR = /^(ggml\/)?src\/ggml-(alloc\.c|backend\.cpp)$/;
const REFERENCE = /^(ggml\/)?(src\/ggml|include\/ggml)/;
const BUILD_FILE = /^(ggml\/)?((src\/)?CMakeLists\.txt$|cmake\/)|\/ggml-vulkan\//;

/** What a dry pass replaces or never does: moving bytes on the host, sharing, and the device's set-up. */
const UNTRACED_WORK: [what: string, code: RegExp][] = [
  [
    'transfers',
    /memcpy|memset|staging|buffer_(read|write|copy)|(set|get|cpy)_tensor|host_(get|malloc)/,
  ],
  [
    'buffers and descriptors',
    /[dD]escriptorSet|descriptor_set_(idx|bindings)|PipelineLayout|PushConstantRange|destroy_(count|buffer)/,
  ],
  ['threading', /mutex|lock_guard|_lock\b|thread|atomic|condition_variable|std::(async|future)/],
  ['synchronisation', /semaphore|[Ff]ence|_event_|CommandPool|command_pool/],
  ['setting the device up', /createDevice|createInstance|_extensions|_features\b|Features/],
];

/** Reads an op's parameter into a variable, and so transfers nothing. */
const PARAMETER_READ = /memcpy\(&\w+,[^,]*op_params/;

/** The hunks of the tests that list cases or types, and the edited lines there that only give values. */
const CASE_LIST = /^@@.*(make_test_cases|ggml_type \w+\[\])/;
const VALUES = /^[+-]\s*(for \([^;]*:[^;]*\) *\{|(GGML_TYPE_\w+,\s*)*)\s*(\/\/.*)?$/;

export const UNKNOWN_CHANGE = 'vklab does not know what the change edits';

/** The fast runner allocates and moves tensors in its own way, which would hide a fault in ggml's. */
export function needsPlainProgram(wideningReason: string | null): boolean {
  return /for (transfers|buffers)|ggml-(alloc|backend)\b/.test(wideningReason ?? '');
}

export const isHostCode = (path: string): boolean => HOST_CODE.test(path);

export interface ChangedCode {
  paths: string[];
  /** The CMake target of the test program. */
  target: string;
  /** Unified diffs of the backend's host code and of the test program. Null if one is too large. */
  hostDiff: string | null;
  testDiff: string | null;
}

/** Why a change can affect cases whose traces it leaves alone, as a clause. Null if it can't. */
export function wideningReasonOf({
  paths,
  target,
  hostDiff,
  testDiff,
}: ChangedCode): string | null {
  const others = paths.filter(
    (path) => !isDocument(path) && ![SHADERS, HOST_CODE, OTHER_BACKEND].some((it) => it.test(path)),
  );
  const allocator = others.find((path) => ALLOCATOR.test(path));
  if (allocator) return `it edits \`${allocator}\`, which every case and its reference go through`;
  const untraced = hostDiff === null ? 'its diff is too large to read' : untracedWorkIn(hostDiff);
  if (untraced) return untraced;
  const build = others.find((path) => BUILD_FILE.test(path));
  if (build) return `it edits \`${build}\`, which can change how anything is built`;
  const reference = others.find((path) => REFERENCE.test(path));
  if (reference) return `it edits \`${reference}\`, which the CPU's reference depends on`;
  const editsTests = others.some((path) => isSourceOf(target, path));
  if (editsTests && !readTestDiff(withoutCaseValues(testDiff ?? '')).onlyAddsCases)
    return "it edits the tests' code, which makes inputs and sets tolerances";
  return null;
}

/** Other values make other cases, which are known to be new by their names. */
function withoutCaseValues(diff: string): string {
  return diff
    .split(/^(?=@@)/m)
    .flatMap((hunk) =>
      hunk.split('\n').filter((line) => !(VALUES.test(line) && CASE_LIST.test(hunk))),
    )
    .join('\n');
}

/** An edited line counts, and so does the function that a hunk's header names. */
function untracedWorkIn(diff: string): string | null {
  const code = diff
    .split('\n')
    .filter((line) => /^(@@|[+-](?![+-]{2} ))/.test(line))
    .map((line) =>
      line.replace(line.startsWith('@@') ? /\(.*/ : /\/\/.*/, '').replace(PARAMETER_READ, ''),
    );
  const [what] = UNTRACED_WORK.find(([, pattern]) => code.some((it) => pattern.test(it))) ?? [];
  return what ? `it edits the backend's code for ${what}, which no trace shows` : null;
}

export function touchesOnlyShaders(paths: string[]): boolean {
  return paths.every((path) => SHADER_SOURCE.test(path) || isDocument(path));
}

export function touchesOnlyTests(paths: string[]): boolean {
  return paths.length > 0 && paths.every(isTestFile);
}
