import { createReadStream } from 'node:fs';
import type { Command } from 'commander';
import { type Diagnosis, LogReader } from '../../core/diagnosis/diagnose.ts';
import { PowerShellLineJoiner } from '../../core/diagnosis/powershell-lines.ts';
import { describeDiagnosis } from '../../core/diagnosis/terminal-report.ts';
import { fileProblemOf, InputError } from '../../core/errors.ts';
import { LineSplitter } from '../../core/line-splitter.ts';
import { decodeTextStream } from '../../filesystem/text-decoding.ts';
import { EXIT_CODES } from '../exit-codes.ts';

const EXAMPLES = `
Exits with 0 when the log shows no failure, 1 when it shows one, and 2 when it can't be read.

Examples:
  vklab diagnose llama-server.log
  test-backend-ops -o MUL_MAT 2>&1 | vklab diagnose -
  (cat run.log; sudo dmesg) | vklab diagnose - --json`;

/** Data that a frozen machine never wrote to disk reads as NULs. UTF-32 has shorter runs. */
const NUL_RUN = /\0{8,}/g;

export function define(command: Command): void {
  command
    .argument('<file>', 'the log, or - for standard input')
    .option('--json', 'print the diagnosis as JSON')
    .addHelpText('after', EXAMPLES)
    .action(async (file: string, options: { json?: boolean }) => {
      const diagnosis = await diagnoseFile(file);
      console.log(options.json ? JSON.stringify(diagnosis, null, 2) : describeDiagnosis(diagnosis));
      process.exitCode = diagnosis.kind === 'none' ? EXIT_CODES.pass : EXIT_CODES.failure;
    });
}

async function diagnoseFile(file: string): Promise<Diagnosis> {
  const name = file === '-' ? 'standard input' : file;
  const reader = new LogReader();
  const joiner = new PowerShellLineJoiner((line) => reader.push(line));
  const splitter = new LineSplitter((line) => joiner.push(line));
  let blank = true;
  for await (const text of readText(file, name)) {
    if (blank && isBinary(text)) {
      throw new InputError(
        `${name} is not UTF-8 text, nor UTF-16 with a byte order mark. Unpack it, or save it as UTF-8.`,
      );
    }
    blank &&= text.trim() === '';
    splitter.push(withoutNulRuns(text).replaceAll('\r', '\n'));
  }
  if (blank) throw new InputError(`${name} is empty`);
  splitter.end();
  joiner.end();
  return reader.diagnosis();
}

async function* readText(file: string, name: string): AsyncGenerator<string> {
  try {
    yield* decodeTextStream(file === '-' ? process.stdin : createReadStream(file));
  } catch (error) {
    throw new InputError(`can't read ${name}: ${fileProblemOf(error)}`);
  }
}

/** The text after such a run starts a new line, so that it is not cut off as part of a long one. */
function withoutNulRuns(text: string): string {
  return text.includes('\0') ? text.replace(NUL_RUN, '\n') : text;
}

function isBinary(text: string): boolean {
  // Binary formats pad with NULs too, but have single ones as well.
  const written = text.replace(NUL_RUN, '');
  const hasLines = written.includes('\n') && !written.includes('\0');
  return hasManyStrays(hasLines ? written : text);
}

/** A real log may hold a few stray bytes, as from a model's garbled output. */
function hasManyStrays(text: string): boolean {
  const strays = text.match(/(?!\s)[\p{Cc}\uFFFD]/gu)?.length ?? 0;
  return strays > text.length / 4;
}
