export { planWithCrossChecks as plan } from './cross-check/plan.ts';
export { judgeOps as judge } from './judge/judge.ts';
