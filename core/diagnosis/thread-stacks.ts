import { captureOf, type DiagnosisRule, type LogSignature } from './rule.ts';
import {
  CRASHED_THREAD,
  CRASHED_THREAD_NAMED,
  DYING,
  FRAME,
  NEXT_THREAD,
  NUMBERED_THREAD,
  OTHER_THREAD,
  WAITING,
} from './rules/threads.ts';

/** A stack that stands alone is taken as the crashed thread's. */
type Role = 'crashed' | 'unknown' | 'asleep' | 'other';

/** Follows a list of every thread's stack, to tell the crashed thread's frames from the rest. */
export class ThreadStacks {
  #role: Role = 'crashed';
  /** gdb's number for the thread that took the signal. */
  #crashed: string | null = null;

  /** A line's signatures, without those that only count on the crashed thread. */
  sift(line: string, signatures: LogSignature[]): LogSignature[] {
    this.#role = this.#readHeading(line, signatures) ?? this.#readOther(line, signatures);
    const isInnocent = this.#role === 'asleep' || this.#role === 'other';
    return isInnocent && FRAME.test(line)
      ? signatures.filter((signature) => !signature.onCrashedThread)
      : signatures;
  }

  #readHeading(line: string, signatures: LogSignature[]): Role | null {
    if (signatures.includes(CRASHED_THREAD_NAMED)) {
      this.#crashed = captureOf(CRASHED_THREAD_NAMED, line);
      return 'crashed';
    }
    if (signatures.includes(NUMBERED_THREAD)) {
      if (this.#crashed === null) return 'unknown';
      return captureOf(NUMBERED_THREAD, line) === this.#crashed ? 'crashed' : 'other';
    }
    if (signatures.includes(NEXT_THREAD)) {
      // A signal from outside, such as a watchdog's, may find the first thread asleep.
      return this.#role === 'unknown' || this.#role === 'other' ? 'other' : 'unknown';
    }
    if (signatures.includes(OTHER_THREAD)) return 'other';
    return signatures.includes(CRASHED_THREAD) ? 'crashed' : null;
  }

  #readOther(line: string, signatures: (LogSignature & Partial<DiagnosisRule>)[]): Role {
    if (signatures.includes(DYING)) return this.#role === 'asleep' ? 'unknown' : this.#role;
    if (signatures.includes(WAITING)) return this.#role === 'unknown' ? 'asleep' : this.#role;
    const isNewCrash = signatures.some(({ kind }) => kind === 'crash') && !FRAME.test(line);
    return isNewCrash ? 'crashed' : this.#role;
  }
}
