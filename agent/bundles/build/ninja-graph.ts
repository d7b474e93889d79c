import { join } from 'node:path';
import { readPlainFile } from './build-files.ts';

/** A command of the project's own, such as one that generates a shader. */
export interface CustomStep {
  /** From the build folder, with forward slashes, as Ninja's log has them. */
  outputs: string[];
  /** Its outputs, inputs and command. */
  definition: string;
  /** The names of the files that its command mentions. */
  mentions: Set<string>;
  /** Where it reports the other files that it has read, if it does. */
  depfile?: string;
}

/** What CMake has told Ninja to make. */
export interface BuildGraph {
  /** What compilers and linkers write. They report all that they read, and write nothing else. */
  compiled: Set<string>;
  customSteps: CustomStep[];
}

/** ggml's takes 1 MB. */
const MAX_BYTES = 2 ** 26;

const BUILD_STATEMENT =
  /^build (.*?)(?<!\$): (\S+)(.*)(?:\r?\n {2}COMMAND = (.*)(?:\r?\n {2}DESC = .*\r?\n {2}depfile = (.*))?)?/gm;

export function readBuildGraph(build: string): BuildGraph {
  const text = String(readPlainFile(join(build, 'build.ninja'), MAX_BYTES) ?? '');
  const graph: BuildGraph = { compiled: new Set(), customSteps: [] };
  for (const statement of text.matchAll(BUILD_STATEMENT)) {
    const [, made = '', rule, inputs = '', command = '', depfile] = statement;
    // After a bar come the same outputs again, by their absolute paths.
    const outputs = (made.split(' | ')[0] ?? '').split(/(?<!\$) /).map(unescapePath);
    if (rule !== 'CUSTOM_COMMAND') {
      if (rule !== 'phony') for (const output of outputs) graph.compiled.add(output);
    } else if (!made.endsWith('.util')) {
      // CMake gives every folder `.util` steps such as `install`. After two bars comes only order.
      const definition = [made, inputs.split(' || ')[0], command].join('\n');
      graph.customSteps.push({ outputs, definition, mentions: new Set(namesIn(command)), depfile });
    }
  }
  return graph;
}

function unescapePath(path: string): string {
  return path.replace(/\$(.)/g, '$1').replaceAll('\\', '/');
}

/** The last part of each word that could be a path. */
export function namesIn(text: string): string[] {
  return wordsIn(text).map((word) => word.split(/[\\/]/).pop() ?? '');
}

export function wordsIn(text: string): string[] {
  return text.split(/[\s;"'<>()=,]+/).filter(Boolean);
}
