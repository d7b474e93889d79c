export { judgeFuzz as judge } from './judge/judge.ts';
export { planFuzz as plan } from './plan/plan.ts';
