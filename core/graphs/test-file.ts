import * as z from 'zod';
import type { Steps } from '../engine/steps.ts';
import { InputError, LabError } from '../errors.ts';
import { type HarnessTarget, runHarness, startProblemOf } from '../harness/launch.ts';
import { demand, quadOf } from './builder.ts';
import { checkCase } from './cases.ts';
import { CollectingTranscript } from './collecting-transcript.ts';
import { type RawNode, type RawTensor, rawNodeName } from './generators/raw-node.ts';
import type { Quad } from './parameters.ts';
import { between, indexesBelow } from './values.ts';
import { unlessDense } from './views.ts';

/** One line of the file that llama.cpp's `test-export-graph-ops` writes. Ops and types are numbers. */
export interface TestFileLine {
  line: number;
  op: number;
  type: number;
  ne: Quad;
  params: number[];
  sources: { type: number; ne: Quad; nb: Quad }[];
}

function atLine<Result>(line: number, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(`Line ${line} of the test file: ${error.message.replace(/\.?$/, '.')}`);
  }
}

function parseLine(text: string, line: number): TestFileLine {
  const words = text.trim().split(/\s+/).reverse();
  const next = (what: string, min: number, max: number): number => {
    const word = words.pop();
    demand(word !== undefined, `it ends before ${what}`);
    const isValid = /^-?\d+$/.test(word ?? '') && Number(word) >= min && Number(word) <= max;
    demand(
      isValid,
      `${what} must be a whole number from ${min} to ${max}, not ${word?.slice(0, 40)}`,
    );
    return Number(word);
  };
  const four = (what: string, min: number): Quad =>
    quadOf([0, 1, 2, 3].map(() => next(what, min, 2 ** 40)));
  const op = next('the op', 0, 255);
  const type = next("the result's type", 0, 255);
  const ne = four("the result's shape", 0);
  const params = Array.from({ length: next('the count of parameters', 0, 16) }, () =>
    next('a parameter', -(2 ** 31), 2 ** 31 - 1),
  );
  const sources = Array.from({ length: next('the count of sources', 0, 10) }, (_, at) => ({
    type: next(`the type of source ${at}`, 0, 255),
    ne: four(`the shape of source ${at}`, 0),
    nb: four(`the strides of source ${at}`, 0),
  }));
  // The node's name, which can have spaces, comes last. Without it, the last number may be cut.
  demand(words.length > 0, "it ends before the node's name, which is - for none");
  return { line, op, type, ne, params, sources };
}

/** Throws an InputError that names the line and what is wrong with it. */
export function checkTestFile(text: string): TestFileLine[] {
  const lines = text
    .split('\n')
    .flatMap((own, at) => (own.trim() ? [atLine(at + 1, () => parseLine(own, at + 1))] : []));
  demand(lines.length > 0, 'The test file has no cases.');
  return lines;
}

const namesSchema = z.object({
  type: z.literal('names'),
  ops: z.array(z.string()),
  types: z.array(z.string()),
});
export type GgmlNames = Pick<z.infer<typeof namesSchema>, 'ops' | 'types'>;

/** The file has no values, so an op's indexes are drawn from the axis that they index. */
function indexesOf(op: string, { ne, sources }: TestFileLine): RawTensor['values'] {
  const lengthOf = (source: number, axis: number): number => sources[source]?.ne[axis] ?? 1;
  if (op === 'GET_ROWS') return indexesBelow(lengthOf(0, 1));
  if (op === 'MUL_MAT_ID') return { below: lengthOf(0, 2) };
  if (op === 'ADD_ID') return { below: lengthOf(1, 1) };
  if (op === 'SSM_SCAN') return { below: lengthOf(0, 3) };
  if (op === 'SET_ROWS' || op === 'GET_ROWS_BACK') return { below: ne[1] };
  return op.startsWith('ROPE') ? indexesBelow(500) : between(0, 0);
}

function overwrittenBy(op: string, { params, sources }: TestFileLine): number | undefined {
  if (op === 'SET_ROWS' && sources.length > 2) return 2;
  if (op === 'CPY') return 1;
  return (op === 'SET' || op === 'ACC') && params[4] ? 0 : undefined;
}

function nodeOf(line: TestFileLine, names: GgmlNames): RawNode {
  const nameOf = (kind: keyof GgmlNames, number: number, pattern: RegExp): string => {
    const name = names[kind][number] ?? '';
    demand(
      pattern.test(name),
      `this ggml has no ${kind.slice(0, -1)} ${number}; a test file suits only the version that wrote it`,
    );
    return name;
  };
  const typeOf = (number: number): string => nameOf('types', number, /^[a-z]\w+$/);
  const op = nameOf('ops', line.op, /^[A-Z][A-Z0-9_]+$/);
  const sources = line.sources.map(({ type: number, ne, nb }): RawTensor => {
    const type = typeOf(number);
    const values = /^i\d/.test(type) ? indexesOf(op, line) : undefined;
    return { type, ne, values: values ?? between(-1, 1), nb: unlessDense(type, ne, nb) };
  });
  const dst = { type: typeOf(line.type), ne: line.ne };
  return { name: op, op, params: line.params, dst, sources, overwritten: overwrittenBy(op, line) };
}

/** A node with no elements computes nothing, and is left out. */
export function casesOfLines(lines: TestFileLine[], names: GgmlNames): string[] {
  const computed = lines.filter(({ ne }) => !ne.includes(0));
  return [
    ...new Set(
      computed.map((it) => atLine(it.line, () => checkCase(rawNodeName(nodeOf(it, names))))),
    ),
  ];
}

/** The cases of a test file. It asks the build what its numbers stand for. */
export function* casesOfTestFile(text: string, target: HarnessTarget): Steps<string[]> {
  const lines = checkTestFile(text);
  const countOf = (numbers: number[]): number => 1 + numbers.reduce((a, b) => Math.max(a, b));
  const types = lines.flatMap((line) => [line, ...line.sources].map(({ type }) => type));
  const script = [
    ['names'],
    ['ops', countOf(lines.map(({ op }) => op))],
    ['types', countOf(types)],
  ];
  const transcript = new CollectingTranscript(namesSchema, 1);
  const execution = yield* runHarness({
    ...target,
    script,
    transcript,
    activity: 'reading the test file',
    hangSeconds: 60,
  });
  const [names] = transcript.reports;
  if (names) return casesOfLines(lines, names);
  const problem = startProblemOf(transcript, execution);
  if (problem) throw new LabError(`The harness could not read the test file: ${problem}.`);
  throw new InputError('The test file has an op or type that this ggml lacks.');
}
