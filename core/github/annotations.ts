import { CONFIG_FILE } from '../config/config.ts';
import type { Job } from '../protocol/run.ts';
import { printable } from '../reports/document.ts';
import { knownResult } from './check-state.ts';

/** What one request may carry. Later errors mostly follow from the first, so no more are sent. */
const MAX_ANNOTATIONS = 50;
const MAX_MESSAGE_LENGTH = 2000;

type Level = 'failure' | 'warning';

export interface Annotation {
  path: string;
  start_line: number;
  end_line: number;
  annotation_level: Level;
  message: string;
}

const PLACES = [
  // GCC, Clang and glslc
  /^(?<path>[^\s:]+):(?<line>\d{1,7})(:\d+)?: ?(fatal )?error ?: ?(?<message>.+)/,
  // MSVC
  /^(?<path>[^\s:(]+)\((?<line>\d{1,7})(,\d+)?\) ?: (fatal )?error (?<message>.+)/,
  /^CMake Error at (?<path>[^\s:]+):(?<line>\d{1,7})\b[^:]*:(?<message>.*)/,
];

/** The errors that stopped head's build, each once however many targets met it. */
export function buildAnnotations(jobs: Job[], level: Level): Annotation[] {
  const found = jobs.flatMap((job) => {
    const builds = knownResult(job)?.builds;
    // When base doesn't build either, the lines are not the change's.
    const lines = builds?.base?.failure ? [] : (builds?.head?.failure?.lines ?? []);
    return messagesIn(lines).flatMap((message) => annotationOf(message, level));
  });
  const distinct = new Map(found.map((each) => [JSON.stringify(each), each]));
  return [...distinct.values()].slice(0, MAX_ANNOTATIONS);
}

/** CMake names the place on one line, and says what is wrong on the indented ones after it. */
function messagesIn(lines: string[]): string[] {
  return printable(lines.join('\n'))
    .split(/\n(?!\s)/)
    .map((message) => message.replace(/\s+/g, ' ').slice(0, MAX_MESSAGE_LENGTH));
}

function annotationOf(text: string, level: Level): Annotation[] {
  const groups = PLACES.map((place) => place.exec(text)?.groups).find(Boolean);
  const path = pathInRepository(groups?.path ?? '');
  if (!groups || !path) return [];
  return [at(path, Number(groups.line), level, groups.message?.trim() || text)];
}

/** Null for a system header, or any other file outside the sources. */
function pathInRepository(path: string): string | null {
  if (/^[/\\]/.test(path)) return null;
  const parts: string[] = [];
  for (const part of path.split(/[/\\]+/)) {
    if (part === '..' && parts.pop() === undefined) return null;
    if (part !== '..' && part !== '.') parts.push(part);
  }
  return parts.join('/');
}

export function configAnnotations(message: string): Annotation[] {
  const line = Number(/^\S+ line (\d+):/.exec(message)?.[1] ?? 1);
  return [at(CONFIG_FILE, line, 'failure', printable(message).slice(0, MAX_MESSAGE_LENGTH))];
}

function at(path: string, line: number, level: Level, message: string): Annotation {
  const row = Math.max(line, 1);
  return { path, start_line: row, end_line: row, annotation_level: level, message };
}

/** Where a line went, by a diff that has no context. One that was replaced goes to its successor. */
export function lineAfter(diff: string, line: number): number {
  let shift = 0;
  for (const hunk of diff.matchAll(/^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm)) {
    const [from = 0, removed = 1, to = 0, added = 1] = hunk.slice(1).map((n) => Number(n ?? 1));
    // A hunk that removes nothing is named by the line before it.
    if (line < from + Number(removed === 0)) break;
    if (line < from + removed) return Math.max(to, 1);
    shift += added - removed;
  }
  return line + shift;
}
