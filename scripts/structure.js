import { posix } from 'node:path';

/** @typedef {Map<string, string>} Sources The text of each file, by its path from the root. */

const RELATIVE_IMPORT = /(?:from |import |import\()'(\.[^']+)'/g;
const EXPORTED_TYPE = /^export (?:abstract )?(?:type|interface|class) (\w+)/gm;

/**
 * Each import as an edge between the two entries of one folder that hold its ends. An import from
 * `core/a/x.ts` to `core/b/c/y.ts` leads from `core/a` to `core/b`. Imports of types count too.
 * @param {Sources} sources
 * @returns {Map<string, Map<string, string>>} for each edge, one import that makes it
 */
function importGraph(sources) {
  const graph = new Map();
  for (const [file, text] of sources) {
    for (const [, relative = ''] of text.matchAll(RELATIVE_IMPORT)) {
      const imported = posix.join(posix.dirname(file), relative);
      const ends = [file.split('/'), imported.split('/')];
      const fork = file.split('/').findIndex((part, depth) => part !== ends[1]?.[depth]);
      const [from, to] = ends.map((parts) => parts.slice(0, fork + 1).join('/'));
      graph.set(from, (graph.get(from) ?? new Map()).set(to, `${file} imports ${imported}`));
    }
  }
  return graph;
}

/**
 * The shortest chain of imports that leaves each folder and comes back to it.
 * @param {Sources} sources
 * @returns {string[]}
 */
export function folderCycles(sources) {
  const graph = importGraph(sources);
  const folders = [...graph.keys()].filter((entry) => !sources.has(entry));
  return folders.flatMap((folder) => {
    /** @type {Map<string, string[]>} A Map is iterated in order as it grows: a breadth-first search. */
    const chains = new Map([[folder, []]]);
    for (const [entry, chain] of chains) {
      for (const [next, example] of graph.get(entry) ?? []) {
        if (next === folder) return [`${folder} is in a cycle:`, ...chain, example].join('\n  ');
        if (!chains.has(next)) chains.set(next, [...chain, example]);
      }
    }
    return [];
  });
}

/**
 * @param {Sources} sources
 * @returns {string[]}
 */
export function ambiguousTypeNames(sources) {
  /** @type {Map<string, string[]>} */
  const filesByName = new Map();
  for (const [file, text] of sources) {
    for (const [, name = ''] of text.matchAll(EXPORTED_TYPE)) {
      filesByName.set(name, [...(filesByName.get(name) ?? []), file]);
    }
  }
  return [...filesByName]
    .filter(([, files]) => files.length > 1)
    .map(([name, files]) => `The type ${name} is exported by ${files.join(' and ')}.`);
}
