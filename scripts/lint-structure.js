// Fails if folders import each other, or if two exported types have one name.
import { readdirSync, readFileSync } from 'node:fs';
import { ambiguousTypeNames, folderCycles } from './structure.js';

const ROOTS = ['core', 'filesystem', 'agent', 'orchestrator', 'cli', 'dashboards'];

const files = ROOTS.flatMap((root) =>
  readdirSync(root, { recursive: true, encoding: 'utf8' }).map((path) => `${root}/${path}`),
).filter((file) => /\.tsx?$/.test(file) && !file.includes('/generated/'));
const sources = new Map(files.map((file) => [file, readFileSync(file, 'utf8')]));

const problems = [...folderCycles(sources), ...ambiguousTypeNames(sources)];
for (const problem of problems) console.error(problem);
if (problems.length > 0) process.exitCode = 1;
