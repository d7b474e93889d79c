import { isCaseEvidence } from '../../../engine/evidence.ts';
import { changesOf } from '../../../engine/judge/changes.ts';
import { learntFrom } from '../../../engine/judge/facts-for-later-jobs.ts';
import { ledgersOf } from '../../../engine/judge/job-ledgers.ts';
import { judgeLayer } from '../../../engine/judge/layer.ts';
import { notesOn } from '../../../engine/judge/notes.ts';
import { decide } from '../../../engine/judge/verdict.ts';
import { type CaseScope, scopeOf } from '../../../engine/ledger/scope.ts';
import type { RebuildSteps, SuiteJudgement } from '../../../engine/suite.ts';
import { isTinyModel } from '../../../ggml/tiny-models.ts';
import { type Explanation, explanationOf, unjudged } from '../../../protocol/result.ts';
import { count } from '../../../text-format.ts';
import { casesOf, type ModelCase, TOOL_OF_CHECK } from '../cases.ts';
import type { ControlEvidence, CulpritEvidence, ModelEvidence } from '../evidence.ts';
import { describeCulprit } from '../nodes.ts';
import { type ModelPolicy, toleranceOf } from '../policy.ts';
import { modelCoverage } from './coverage.ts';
import { commandFor } from './repro-command.ts';

/** Judges head against base. A case is blamed by the same rules as one of the ops suite. */
export function judgeModel(
  evidence: ModelEvidence[],
  policy: ModelPolicy,
  rebuild?: RebuildSteps,
): SuiteJudgement {
  const unusable = evidence.filter((item) => item.type === 'unusable');
  const fatal = unusable.find(({ role }) => role !== 'control');
  if (fatal) return { result: unjudged(fatal.problem), labFault: false, learnt: {} };

  const trials = evidence.filter(isCaseEvidence);
  const accounts = ledgersOf(trials);
  const { ledger } = accounts;
  const { invalidBecause, twin, notes: layerNotes } = judgeLayer(trials, ledger, policy);
  if (invalidBecause)
    return { result: { ...unjudged(invalidBecause), twin }, labFault: true, learnt: {} };

  const cases = casesOf(policy);
  const scope = scopeOf(ledger.head.catalogue, policy);
  const coverage = modelCoverage(evidence, ledger, scope, cases);
  const { changes, explanations: bare } = changesOf(accounts, policy, scope);
  const controls = evidence.filter((item) => item.type === 'control');
  const found = evidence.find((item) => item.type === 'culprit');
  const located = found && { ...found, name: cases[found.case]?.name ?? '' };
  const explanations = bare.map((explanation) => {
    const witness = cases.find(({ name }) => name === explanation.cases[0]);
    const command = explanation.command && witness && commandFor(witness, ledger, policy, rebuild);
    const control = controls.find((it) => explanation.cases.includes(cases[it.case]?.name ?? ''));
    return withControl(withCulprit({ ...explanation, command: command ?? null }, located), control);
  });
  const own = decide(explanations, coverage, policy);
  const removals = explainRemovedTools(policy, scope, cases);
  explanations.push(...removals);
  const verdict = removals.length > 0 && !policy.allowWeakenedTests ? 'regression' : own.verdict;
  const reason = [
    ...(verdict === own.verdict ? [own.reason] : []),
    ...removals.map(({ title }) => `${title}.`),
  ].join(' ');
  const { obstacle, ...covered } = coverage;
  const notes = [
    ...(policy.archive
      ? [`Both sides ran ${policy.archive.source}, and no commit was built.`]
      : []),
    ...unusable.map(({ problem }) => `There was no control: ${problem}`),
    ...noteOnCulprit(explanations, located),
    ...notesOn(ledger),
    ...notesOnModels(evidence, cases, policy),
    ...layerNotes,
  ];
  return {
    result: { verdict, reason, ...covered, changes, explanations, notes, ...(twin && { twin }) },
    labFault: verdict === 'unjudged' && (obstacle?.labFault ?? false),
    learnt: { recheckOnBase: learntFrom(ledger, policy).recheckOnBase },
  };
}

type NamedCulprit = CulpritEvidence & { name: string };

function withCulprit(explanation: Explanation, found?: NamedCulprit): Explanation {
  const { finding, cases, cures } = explanation;
  if (!found || !finding || !cases.includes(found.name)) return explanation;
  const { culprit, name } = found;
  const summary = `${finding.summary} ${describeCulprit(culprit, cures ?? [])}`;
  const wrong = culprit.type === 'wrong-node' && culprit.wrong;
  return {
    ...explanation,
    finding: { ...finding, summary, advice: [] },
    ...(wrong && { replay: { case: name, seed: null, wrong, command: null } }),
  };
}

/** A report gives one line to a failure that base shares, with no room for its node. */
function noteOnCulprit(explanations: Explanation[], found?: NamedCulprit): string[] {
  const isOld = ({ change, cases }: Explanation): boolean =>
    change === 'pre-existing' && cases.includes(found?.name ?? '');
  if (!found || !explanations.some(isOld)) return [];
  return [`\`${found.name}\` is wrong on both sides. ${describeCulprit(found.culprit, [])}`];
}

function withControl(explanation: Explanation, control?: ControlEvidence): Explanation {
  const { finding } = explanation;
  if (!control || !finding) return explanation;
  const words = {
    passed: 'passes it, so look in what the two do not share.',
    failed: `fails it too, so look in what the two share. ${control.summary}`,
    'not-run': `could not run it. ${control.summary}`,
  }[control.outcome];
  const summary = `${finding.summary} The control, ${control.backend}, ${words}`;
  return { ...explanation, finding: { ...finding, summary } };
}

/** How near each model came to its tolerance. */
function notesOnModels(
  evidence: ModelEvidence[],
  cases: ModelCase[],
  policy: ModelPolicy,
): string[] {
  const worst = new Map<string, { mean: number; source: string }>();
  for (const item of evidence.filter((it) => it.type === 'divergence')) {
    const subject = cases[item.case];
    if (subject && item.mean >= (worst.get(subject.model)?.mean ?? Number.NEGATIVE_INFINITY)) {
      worst.set(subject.model, { mean: item.mean, source: subject.source });
    }
  }
  const figures = [...worst].map(
    ([model, { mean, source }]) =>
      `\`${model}\` ${Math.max(mean, 0)} of ${toleranceOf(policy, source)} allowed`,
  );
  if (figures.length === 0) return [];
  const areTiny = policy.models.every(({ source }) => isTinyModel(source));
  return [
    `The most KL divergence from the CPU that passed: ${figures.join(', ')}.`,
    ...(areTiny ? ["These are vklab's own tiny models, with random weights."] : []),
  ];
}

/** The suite's checks are vklab's own. But head can lose some of them by taking their tool away. */
function explainRemovedTools(
  { removedTools }: ModelPolicy,
  scope: CaseScope,
  cases: ModelCase[],
): Explanation[] {
  const wanted = scope.due.flatMap((id) => cases[id] ?? []);
  return removedTools.flatMap((tool) => {
    const lost = wanted
      .filter(({ check }) => TOOL_OF_CHECK[check] === tool)
      .map(({ name }) => name);
    if (lost.length === 0) return [];
    const title = `Head removes \`${tool}\`, and with it ${count(lost.length, 'case')}`;
    return explanationOf({ change: 'weakened', title, cases: lost });
  });
}
