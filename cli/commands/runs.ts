import { type Command, InvalidArgumentError, Option } from 'commander';
import { verdictSchema } from '../../core/protocol/result.ts';
import { runSchema } from '../../core/protocol/run.ts';
import type { RunList, RunQuery } from '../../core/protocol/run-list.ts';
import { renderRunList } from '../../core/reports/run-list.ts';
import type { LabClient } from '../client/lab-client.ts';
import { WHICH_LAB, withRecordedRuns } from '../lab/recorded-runs.ts';
import { terminalStyle } from '../output/terminal.ts';

type ListFilter = Pick<RunQuery, 'q' | 'repository' | 'verdict' | 'state' | 'limit'>;

/** The most that the API gives at once. */
const PAGE_SIZE = 200;

const EXAMPLES = `${WHICH_LAB}

Examples:
  vklab runs
  vklab runs '#12345'
  vklab runs fix-rope --verdict regression --json`;

export function define(command: Command): void {
  command
    .argument('[search...]', '#NUMBER, the start of a commit, or part of a branch, author or title')
    .option('--repository <name>', 'only those of the repository that the lab calls so')
    .addOption(
      new Option('--verdict <verdict>', 'only those with it').choices(verdictSchema.options),
    )
    .addOption(
      new Option('--state <state>', 'only those in it').choices(runSchema.shape.state.options),
    )
    .option('-n, --limit <number>', 'how many to list', wholeNumber, 20)
    .option('--json', 'print JSON');
  command.addHelpText('after', EXAMPLES).action(list);
}

async function list(
  search: string[],
  { json, ...flags }: ListFilter & { json?: true },
): Promise<void> {
  const filter = { ...flags, q: search.join(' ') };
  const found = await withRecordedRuns(({ lab }) => newestRuns(lab, filter));
  if (json) return console.log(JSON.stringify(found, null, 2));
  if (found.runs.length === 0) return console.error('No run fits.');
  process.stdout.write(renderRunList(found.runs, terminalStyle()));
  if (found.next) console.error('There are older runs, which a higher --limit lists.');
}

async function newestRuns(lab: LabClient, { limit, ...filter }: ListFilter): Promise<RunList> {
  const found: RunList = { runs: [], next: null };
  do {
    const page = {
      before: found.next ?? undefined,
      limit: Math.min(limit - found.runs.length, PAGE_SIZE),
    };
    const { runs, next } = await lab.call('GET /api/runs', { query: { ...filter, ...page } });
    found.runs.push(...runs);
    found.next = next;
  } while (found.next && found.runs.length < limit);
  return found;
}

function wholeNumber(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text.trim())) return Number(text);
  throw new InvalidArgumentError('It must be a whole number above 0.');
}
