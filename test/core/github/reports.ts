import { unjudged } from '../../../core/protocol/result.ts';

const side = (label) => ({ tree: 'a'.repeat(40), commit: null, label, env: {} });

export function job(target, verdict, { required = true, ...result } = {}) {
  return {
    id: `job-${target}`,
    target,
    suite: 'ops',
    class: 'a class',
    required,
    state: verdict ? 'done' : 'running',
    progress: verdict ? null : { activity: 'testing' },
    attempts: 1,
    result: verdict && { ...unjudged('A reason.'), verdict, ...result },
  };
}

export function report(jobs, { id = 'report', state = 'running', ...rest } = {}) {
  const sides = { base: side('master'), head: side('#1') };
  return {
    id,
    sha: 'b'.repeat(40),
    notes: [],
    checkout: [],
    acceptance: null,
    heldBy: null,
    follows: false,
    publicUrl: 'https://lab.example',
    problem: null,
    run: { id: 'run', repository: 'org/ggml', ...sides, state, notes: [], jobs, ...rest },
  };
}
