import { join } from 'node:path';
import * as z from 'zod';
import {
  asCmakeWrites,
  type BuildEnvironment,
  type Workspace,
} from '../../toolchains/workspace.ts';
import { readPlainFile } from './build-files.ts';
import { isSourceOrDocument, SOURCE_FILE } from './checkout.ts';
import { namesIn, wordsIn } from './ninja-graph.ts';

const TRACE = 'vklab-trace.json';

/** ggml's takes 5 MB. */
const MAX_TRACE_BYTES = 2 ** 27;

/** The commands with which CMake reads a file, or has a program read it. */
const READING =
  /"cmd": ?"(file|configure_file|include|exec_program|execute_process|try_\w+|\w*check_\w+)"/i;

const callSchema = z.object({ cmd: z.string(), args: z.array(z.string()) });
type TracedCall = z.infer<typeof callSchema>;

/** Makes CMake record each command that it runs while it configures. */
export function traceArgs({ build }: Workspace): string[] {
  return ['--trace-expand', '--trace-format=json-v1', `--trace-redirect=${join(build, TRACE)}`];
}

/** The names of the sources and documents that configuring may have read, or null if it may have read any. */
export function sourcesReadByConfigure(environment: BuildEnvironment): string[] | null {
  const trace = readPlainFile(join(environment.workspace.build, TRACE), MAX_TRACE_BYTES);
  if (!trace) return null;
  const lines = String(trace).split('\n');
  try {
    const calls = lines.flatMap((it) => (READING.test(it) ? callSchema.parse(JSON.parse(it)) : []));
    if (calls.some((call) => mayReadAnything(call, environment))) return null;
    const names = calls.flatMap(({ args }) => args.flatMap(namesIn));
    return [...new Set(names.filter(isSourceOrDocument))];
  } catch {
    // Tested code can write to the trace.
    return null;
  }
}

/** Whether it hands a script, a folder or a pattern of the tree to something that is not traced. */
function mayReadAnything({ cmd, args }: TracedCall, { seenAs }: BuildEnvironment): boolean {
  const isUntraced = /^(exec|try_|file (COPY|INSTALL|ARCHIVE_CREATE)$)/i.test(`${cmd} ${args[0]}`);
  // git finds no repository here.
  if (!isUntraced || /\bgit(\.exe)?$/.test(args[1] ?? '')) return false;
  const source = asCmakeWrites(seenAs.source);
  // `try_compile` is given the project's module path as a definition.
  const words = args.filter((arg) => !arg.startsWith('-D')).flatMap(wordsIn);
  return words.some(
    (word) => word.startsWith(source) && (word.includes('*') || !SOURCE_FILE.test(word)),
  );
}
