import * as z from 'zod';
import type { JobSpec } from '../engine/suite.ts';
import type { JobResult } from '../protocol/result.ts';
import { withPolicy } from '../suites/registry.ts';
import { type Evidence, jobSpecSchema } from '../suites/schemas.ts';
import { showsLostDevice } from './quarantine.ts';
import {
  answerTo,
  type PeerQuestion,
  questionSchema,
  SAMPLE_CASES,
  unsliced,
} from './second-opinions.ts';

/** For a device that was lost in a job, or went down with its machine: it must get through it. */
const wholeJobSchema = z.object({
  about: z.literal('job'),
  spec: jobSpecSchema,
  /** The job is not known to pass on a sound device. */
  mayRegress: z.boolean(),
});

/** What a quarantined device must pass to be rid of one strike. */
export const retrialSchema = z.discriminatedUnion('about', [questionSchema, wholeJobSchema]);
export type Retrial = z.infer<typeof retrialSchema>;

/** The cases that the device must pass, as its peer did. */
export function retrialOfCases(question: PeerQuestion, unseen: string[]): PeerQuestion {
  if (question.about === 'regression') return question;
  const cases = unseen.slice(0, SAMPLE_CASES.most);
  return { ...question, cases, spec: withPolicy(question.spec, { cases }) };
}

export function retrialOfJob(spec: JobSpec, verdict: JobResult['verdict'] | null): Retrial {
  return { about: 'job', spec: unsliced(spec), mayRegress: verdict !== 'pass' };
}

export function passesRetrial(
  retrial: Retrial,
  { result, labFault }: { result: JobResult; labFault: boolean },
  evidence: Evidence[],
): boolean {
  if (labFault) return false;
  if (retrial.about !== 'job') {
    const answer = answerTo(retrial, result, evidence);
    return answer?.agrees === false && answer.unseen.length === retrial.cases.length;
  }
  const gotThrough = result.device !== null && !evidence.some(showsLostDevice);
  return gotThrough && (retrial.mayRegress || result.verdict !== 'regression');
}
