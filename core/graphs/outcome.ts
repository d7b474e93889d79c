import * as z from 'zod';
import type { CaseFailure } from '../engine/evidence.ts';
import { describeWrongElements } from '../harness/wrong-elements.ts';
import { type WrongElements, wrongElementsSchema } from '../protocol/replay.ts';

export const graphReportSchema = z.object({
  type: z.literal('graph'),
  place: z.int(),
  status: z.enum([
    'passed',
    'unsupported',
    'discarded',
    'wrong',
    'out-of-bounds',
    'unstable',
    'abort',
  ]),
  message: z.string().default(''),
  permille: z.number().default(0),
  microseconds: z.number().default(0),
  wrong: wrongElementsSchema.optional(),
  /** Where the first byte that should not have changed lies, from the start of the result. */
  stray: z.object({ offset: z.number(), resultBytes: z.number() }).optional(),
  hash: z.string().length(16).optional(),
  exactHash: z.string().length(16).optional(),
  pipelines: z.array(z.int()).optional(),
  commands: z.int().optional(),
  invocations: z.number().optional(),
});
export type GraphReport = z.infer<typeof graphReportSchema>;

/** `severity` is the error over what is allowed, so a graph passes up to 1. */
type GraphStatus =
  | { status: 'passed'; severity: number }
  | { status: 'unsupported' }
  | { status: 'discarded'; message: string }
  | {
      status: 'failed';
      kind: 'wrong' | 'out-of-bounds' | 'unstable' | 'abort' | 'invalid';
      message: string;
      severity: number;
      wrong?: WrongElements;
    }
  | { status: 'crashed' | 'hung'; failure: CaseFailure };

/** `seconds` include the compiling of the graph's pipelines. */
export type GraphOutcome = GraphStatus & { seconds?: number };

const GREATEST_SEVERITY = 1e9;
const MAX_MESSAGE_LENGTH = 300;

/** Without the folder and the line, it is the same in every build. */
function abortMessage(message: string): string {
  return message
    .slice(0, 4 * MAX_MESSAGE_LENGTH)
    .replace(/^(?:[^:]*\/)?([^/:]+):\d+: /, '$1: ')
    .trim()
    .slice(0, MAX_MESSAGE_LENGTH);
}

function strayMessage({ offset, resultBytes }: NonNullable<GraphReport['stray']>): string {
  if (offset < 0) return `The GPU wrote outside its result, ${-offset} bytes before it.`;
  if (offset < resultBytes) return `The GPU wrote into a gap of its result, at byte ${offset}.`;
  return `The GPU wrote outside its result, ${offset - resultBytes} bytes past its end.`;
}

function wrongMessage({ status, wrong }: GraphReport): string {
  const start = status === 'unstable' ? 'The same graph was right and then wrong. ' : '';
  if (!wrong) return `${start}The GPU's result differs from the CPU's.`;
  const isRanking = ['ARGMAX', 'ARGSORT', 'TOP_K'].includes(wrong.tensor);
  const key = ' An index is shown as the value that it picks, and an invalid one as nan.';
  return start + describeWrongElements(wrong) + (isRanking ? key : '');
}

/** The graph names an op, a type or a function that this build does not have. */
export function isUnknownToBuild(outcome: GraphOutcome): boolean {
  return outcome.status === 'discarded' && outcome.message.startsWith('this ggml has no ');
}

export function outcomeOf(report: GraphReport, violation?: string): GraphOutcome {
  const { status, wrong, stray } = report;
  const severity = report.permille / 1000;
  if (status === 'passed' && violation) {
    return { status: 'failed', kind: 'invalid', message: violation, severity: GREATEST_SEVERITY };
  }
  if (status === 'passed') return { status, severity };
  if (status === 'unsupported') return { status };
  if (status === 'discarded') return { status, message: abortMessage(report.message) };
  const failed = { status: 'failed', kind: status, severity: GREATEST_SEVERITY } as const;
  if (status === 'abort') return { ...failed, message: abortMessage(report.message) };
  if (stray) return { ...failed, message: strayMessage(stray) };
  return { ...failed, severity, message: wrongMessage(report), ...(wrong && { wrong }) };
}
