import { type Command, Option } from 'commander';
import type { CaseResult } from '../../core/engine/judge/case-results.ts';
import { renderCsv } from '../../core/reports/csv.ts';
import type { Reportable } from '../../core/reports/job-facts.ts';
import { renderJunit } from '../../core/reports/junit.ts';
import { renderResult } from '../../core/reports/result.ts';
import { EXIT_CODES } from '../exit-codes.ts';
import { openOutput } from '../output/file.ts';
import { terminalStyle } from '../output/terminal.ts';

export interface PublishFlags {
  json?: boolean;
  markdown?: boolean;
  junit?: string;
  csv?: string;
}

export function addPublishOptions(command: Command): Command {
  return command
    .option('--json', 'print one JSON document')
    .addOption(new Option('--markdown', 'print the report as Markdown').conflicts('json'))
    .option('--junit <file>', 'also write JUnit XML');
}

export type Publish = (result: Reportable, cases: CaseResult[]) => void;

/** Prepares every place that a report goes to. In GitHub Actions the step's summary is one. */
export function preparePublishing(flags: PublishFlags, env: NodeJS.ProcessEnv): Publish {
  const junit = flags.junit === undefined ? null : openOutput(flags.junit);
  const csv = flags.csv === undefined ? null : openOutput(flags.csv);
  const summary = env.GITHUB_STEP_SUMMARY ? openOutput(env.GITHUB_STEP_SUMMARY, 'a') : null;
  return (result, cases) => {
    process.stdout.write(
      flags.json
        ? `${JSON.stringify(result, null, 2)}\n`
        : renderResult(result, flags.markdown ? 'markdown' : 'terminal', terminalStyle()),
    );
    junit?.write(renderJunit(result, cases));
    junit?.close();
    csv?.write(renderCsv([{ target: '', device: result.device, timings: result.timings ?? [] }]));
    csv?.close();
    summary?.write(`${renderResult(result, 'markdown')}\n`);
    summary?.close();
    process.exitCode = EXIT_CODES[result.verdict];
  };
}
