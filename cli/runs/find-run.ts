import { InputError } from '../../core/errors.ts';
import type { RunItem } from '../../core/protocol/run-list.ts';
import { printable } from '../../core/reports/document.ts';
import { renderRunList } from '../../core/reports/run-list.ts';
import type { LabClient } from '../client/lab-client.ts';

/** As in git, a shorter piece of an id is more likely a slip than a choice. */
const PIECE_OF_ID = /^[0-9a-f-]{4,36}$/i;
const ID_LENGTH = 36;
const MAX_CANDIDATES = 10;

/** Completes a piece of a run's id, and leaves all else as it is. */
export async function wholeId(lab: LabClient, given: string): Promise<string> {
  const isPiece = PIECE_OF_ID.test(given) && given.length < ID_LENGTH;
  return isPiece ? (await findRun(lab, given)).id : given;
}

/** The run that a person means by a piece of its id or by a job's id, or else the newest. */
export async function findRun(lab: LabClient, given: string | undefined): Promise<RunItem> {
  const id = given?.trim();
  if (id !== undefined && !PIECE_OF_ID.test(id)) {
    throw new InputError(
      `"${printable(id)}" is not 4 or more digits of a run's id. "vklab runs" lists the runs, and searches them.`,
    );
  }
  const { runs } = await lab.call('GET /api/runs', {
    query: { id, limit: id ? MAX_CANDIDATES : 1 },
  });
  const [run] = runs;
  if (!run) {
    throw new InputError(
      id ? `The lab has no run ${id}. "vklab runs" lists them.` : 'The lab has no runs yet.',
    );
  }
  if (runs.length === 1) return run;
  throw new InputError(
    `${id} fits several runs. Name one of them:\n${renderRunList(runs).trimEnd()}`,
  );
}
