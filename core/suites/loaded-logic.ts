import type { SuiteLogic } from '../engine/suite.ts';
import { SUITES } from './registry.ts';

// Importing this file loads every suite's plan and judge. No suite may import it.

const LOGIC = new Map<string, SuiteLogic>(
  await Promise.all(SUITES.map(async (suite) => [suite.name, await suite.loadLogic()] as const)),
);

export function logicOf(name: string): SuiteLogic {
  const logic = LOGIC.get(name);
  if (!logic) throw new TypeError(`There is no suite "${name}".`);
  return logic;
}
