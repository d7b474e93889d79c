import * as z from 'zod';

/** What a change does to the tests that judge it, as far as the two sources tell. */
export const testChangeSchema = z.object({
  /** It also changes what is tested. Otherwise base's tests on head's backend are just base. */
  withBackend: z.boolean(),
  /** All that this other part does shows in the cases' traces. */
  showsInTraces: z.boolean().optional(),
  /** The public headers agree, so one side's test program can load the other's libraries. */
  sameHeaders: z.boolean(),
  /** It leaves the code of base's cases as it was. */
  onlyAddsCases: z.boolean(),
  /** The lines of its diff that set how large an error may be. */
  toleranceEdits: z.array(z.string()),
});
export type TestChange = z.infer<typeof testChangeSchema>;

const MAX_TOLERANCE_EDITS = 6;
const MAX_LINE_LENGTH = 160;

export const TEST_FOLDERS = ['tests', 'ggml/tests'];

export const isTestFile = (path: string): boolean =>
  TEST_FOLDERS.some((folder) => path.startsWith(`${folder}/`));

export const isCmakeFile = (path: string): boolean => /(^|\/)CMakeLists\.txt$|\.cmake$/.test(path);

export const isDocument = (path: string): boolean => /\.md$|^docs\//.test(path);

/** Each `test-NAME` in the folder is a program of its own. Any other file may be part of this one. */
export function isSourceOf(target: string, path: string): boolean {
  const program = /\/(test-[\w-]+)\.(c|cpp|py|sh)$/.exec(path)?.[1];
  return isTestFile(path) && !isDocument(path) && (program?.startsWith(target) ?? true);
}

/** The tests can't include a header from a backend's own folder. */
export function isPublicHeader(path: string): boolean {
  return /\.(h|hpp)$/.test(path) && !isTestFile(path) && !/^(ggml\/)?src\/ggml-\w+\//.test(path);
}

const NEW_TEST = /^\+struct \w+ ?:.*\n(?:\+(?!};).*\n)*\+};.*\n/gm;
const NEW_CASE =
  /^\+\s*(test_cases\.(emplace|push)_back\(new test_.*|for \([^;]*:[^;]*\) *\{?|\}|\/\/.*)?\s*$/;
const TOLERANCE = /toleran|nmse|max_\w*err|err\w*_(max|limit)/i;

/** Reads a unified diff of the tests, with two lines of context. */
export function readTestDiff(diff: string): Pick<TestChange, 'onlyAddsCases' | 'toleranceEdits'> {
  const lines = `${diff}\n`
    .replace(NEW_TEST, '')
    .split('\n')
    .filter((line) => !/^(---|\+\+\+) /.test(line))
    .map((line) => (line.startsWith('@@') ? '@@' : line));
  const isEdit = (line: string): boolean => /^[+-]/.test(line) && !NEW_CASE.test(line);
  // The number may stand alone, in the body of a function that is named for it.
  const setsTolerance = (line: string, at: number): boolean =>
    isEdit(line) &&
    /\d/.test(line) &&
    lines.slice(Math.max(0, at - 3), at + 1).some((near) => TOLERANCE.test(near));
  return {
    onlyAddsCases: lines.some((line) => line.startsWith('@@')) && !lines.some(isEdit),
    toleranceEdits: lines
      .filter(setsTolerance)
      .slice(0, MAX_TOLERANCE_EDITS)
      .map((line) => `${line[0]} ${line.slice(1).trim()}`.slice(0, MAX_LINE_LENGTH)),
  };
}
