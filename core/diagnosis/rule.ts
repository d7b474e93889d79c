import { detached } from '../line-splitter.ts';
import type { FailureKind } from './finding.ts';

/** Patterns for log lines that all mean the same thing. */
export interface LogSignature {
  /**
   * Any one may match, anywhere in the line. Each holds four plain characters in a row outside its
   * groups, by which it is looked up, and bounds its gaps: `.{0,80}`, never `.*`.
   */
  patterns: RegExp[];
  /** Only lines that match this too count. */
  within?: RegExp;
  /** Lines that match this too don't count. */
  except?: RegExp;
  /** Doesn't count in the stack of a thread that is asleep, or known not to have crashed. */
  onCrashedThread?: boolean;
  /** A test of the pattern's captured numbers. */
  holds?: (...numbers: number[]) => boolean;
}

/** Advice that fits only some logs. */
export interface AdviceStep {
  step: string;
  /** Given only for a log that shows this. */
  needs?: LogSignature;
  /** Not given for a log that shows this. */
  unless?: LogSignature;
}

/** The signature of a failure, with its diagnosis. */
export interface DiagnosisRule extends LogSignature {
  kind: FailureKind;
  /** What went wrong, in one sentence. */
  summary: string;
  advice: (string | AdviceStep)[];
  /** How many of the following lines belong to the message. */
  context?: number;
  /** Counts only in a log that shows this as well. */
  needs?: LogSignature;
  /** Doesn't count in a log that shows this. */
  unless?: LogSignature;
  /** Doesn't count when this comes first. */
  unlessAfter?: LogSignature;
  /** Only says that something failed, so it is dropped when a higher rule says what. */
  vague?: boolean;
  /** Higher kinds that are only this failure's effect when they come after it. */
  causes?: FailureKind[];
}

export function stepsOf({ advice }: DiagnosisRule): AdviceStep[] {
  return advice.map((step) => (typeof step === 'string' ? { step } : step));
}

/** What the first group of a signature's pattern captures in a line. */
export function captureOf({ patterns }: LogSignature, line: string): string | null {
  const captured = patterns.map((pattern) => pattern.exec(line)?.[1]).find(Boolean);
  return captured ? detached(captured) : null;
}
