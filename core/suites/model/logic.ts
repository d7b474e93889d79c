export { judgeModel as judge } from './judge/judge.ts';
export { planModel as plan } from './plan/plan.ts';
