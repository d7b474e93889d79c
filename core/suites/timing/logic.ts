export { judgeTiming as judge } from './judge/judge.ts';
export { planTiming as plan } from './plan/plan.ts';
