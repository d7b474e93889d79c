import { count } from '../../text-format.ts';
import type { Execution } from './execution.ts';
import type { Transcript } from './transcript.ts';

// These compare the results that vklab read with the program's own totals and exit code. Each
// returns null, or a clause that says what does not match, followed by the lines that show it.

/** A case that is missing from a listing would never be asked for. */
export function discrepancyInListing(transcript: Transcript): string[] | null {
  const unread = transcript.unreadLines.length > 0 ? 'it lists cases with no readable name' : null;
  return withLines(excess(transcript) ?? unread, transcript);
}

/** `expected` is how many results the process was to print. */
export function discrepancyInRun(execution: Execution, expected: number): string[] | null {
  const { transcript } = execution;
  const { passed, failed: printedFailures, listedFailures, unsupported } = transcript.counts;
  // Only the failing list names a case whose tensors could not be allocated.
  const failed = Math.max(printedFailures, listedFailures);
  // A case whose line was lost is run again, which makes up for one unread result.
  const lost = transcript.closed ? Math.max(0, expected - passed - failed - unsupported) : 0;
  const clause =
    excess(transcript) ??
    againstTotals(transcript, failed, lost) ??
    (lost === 0 ? unnamedFailure(execution, failed) : null);
  return withLines(clause, transcript);
}

function excess({ exceededLimit }: Transcript): string | null {
  return exceededLimit && `it prints ${exceededLimit}, which is over vklab's limit`;
}

function againstTotals(
  { totals, counts }: Transcript,
  failed: number,
  lost: number,
): string | null {
  if (!totals) return null;
  const unreadPasses = totals.passed - counts.passed;
  const unreadFailures = Math.max(0, totals.failed - failed);
  if (unreadPasses >= 0 && unreadPasses + unreadFailures <= lost) return null;
  const claim = `${totals.passed}/${totals.passed + totals.failed} tests passed`;
  return `it says "${claim}", and vklab read ${counts.passed} passed and ${count(failed, 'failure')}`;
}

function unnamedFailure(
  { transcript, code, stoppedFor }: Execution,
  failed: number,
): string | null {
  if (transcript.hasUnreadFailure) return 'it fails a case that it did not list';
  // Exit code 1 after a clean summary is a death at exit, and after no case it means just that.
  const endsInFailure = !transcript.declaredSuccess && (transcript.closed || code === 1);
  const isUnexplained = stoppedFor === null && failed === 0 && transcript.counts.passed > 0;
  return endsInFailure && isUnexplained ? 'it ends in failure, and names no failing case' : null;
}

function withLines(clause: string | null, { unreadLines, tail }: Transcript): string[] | null {
  return clause ? [clause, ...(unreadLines.length > 0 ? unreadLines : tail.slice(-5))] : null;
}
