export { judgeCompile as judge } from './judge/judge.ts';
export { planCompile as plan } from './plan/plan.ts';
