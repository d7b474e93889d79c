import { type Command, Option } from 'commander';
import { renderCsv } from '../../core/reports/csv.ts';
import { type DeviceReport, renderJunit, renderJunitByDevice } from '../../core/reports/junit.ts';
import { renderResult, renderTuning } from '../../core/reports/result.ts';
import { bestHeadsOf } from '../../core/reports/timing/tuning.ts';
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

/** A list is for a command that judges on several devices, or else several heads with `labels`. */
export type Publish = (judged: DeviceReport | DeviceReport[], labels?: string[]) => void;

const WORST_FIRST = ['regression', 'failure', 'unjudged'] as const;

/** Prepares every place that a report goes to. In GitHub Actions the step's summary is one. */
export function preparePublishing(flags: PublishFlags, env: NodeJS.ProcessEnv): Publish {
  const junit = flags.junit === undefined ? null : openOutput(flags.junit);
  const csv = flags.csv === undefined ? null : openOutput(flags.csv);
  const summary = env.GITHUB_STEP_SUMMARY ? openOutput(env.GITHUB_STEP_SUMMARY, 'a') : null;
  return (judged, labels) => {
    const results = [judged].flat().map(({ report }) => report);
    const verdict =
      WORST_FIRST.find((it) => results.some((result) => result.verdict === it)) ?? 'pass';
    const heads = labels && results.map((it, at) => ({ label: labels[at] ?? '', ...it }));
    const render = (format: 'markdown' | 'terminal'): string =>
      heads
        ? renderTuning(heads, format, terminalStyle())
        : results.map((result) => renderResult(result, format, terminalStyle())).join('\n');
    const several = heads ? { best: bestHeadsOf(heads), heads } : { devices: results };
    const json = Array.isArray(judged) ? { verdict, ...several } : judged.report;
    process.stdout.write(
      flags.json
        ? `${JSON.stringify(json, null, 2)}\n`
        : render(flags.markdown ? 'markdown' : 'terminal'),
    );
    junit?.write(
      Array.isArray(judged)
        ? renderJunitByDevice(judged)
        : renderJunit(judged.report, judged.cases),
    );
    junit?.close();
    csv?.write(
      renderCsv(
        results.map(({ device, timings = [] }, at) => ({
          target: labels?.[at] ?? '',
          device,
          timings,
        })),
      ),
    );
    csv?.close();
    summary?.write(`${render('markdown')}\n`);
    summary?.close();
    process.exitCode = EXIT_CODES[verdict];
  };
}
