import { afterAll } from 'vitest';
import { resetModules } from './after-each-file.ts';

// Vitest runs this anew for each test file.
afterAll(resetModules);
