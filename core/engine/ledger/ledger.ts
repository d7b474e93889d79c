import { Catalogue } from '../../cases/catalogue.ts';
import { findCounterparts } from '../../cases/counterparts.ts';
import type { Outcome } from '../../cases/outcome.ts';
import { unpack } from '../../cases/packing.ts';
import { groupBy } from '../../group-by.ts';
import type { SideName } from '../../protocol/job.ts';
import type {
  CaseEvidence,
  CuresEvidence,
  EndEvidence,
  IncidentEvidence,
  IncidentStage,
  ProgramEvidence,
  TracesEvidence,
  TrialsEvidence,
} from '../evidence.ts';
import { graverEnd } from '../slicing.ts';
import {
  type BatchRequest,
  type CaseTrial,
  NEVER_RUN,
  type TrialHistory,
  withTrial,
} from './trial-history.ts';

/** What one side's evidence adds up to. */
export class SideLedger {
  readonly catalogue = new Catalogue();
  readonly cases = new Map<number, TrialHistory>();
  readonly incidents = new Map<IncidentStage, TrialHistory>();
  /** The whole batch in which each incident first happened. */
  readonly crowds = new Map<IncidentStage, BatchRequest>();
  readonly abandoned = new Set<number>();
  /** Whether any passing case dispatched a shader, by head's name for the op. */
  readonly dispatches = new Map<string, boolean>();
  program: ProgramEvidence | null = null;
  /** The smallest `-j` under which the program died with no single case to blame. */
  unsafeWorkers = Number.POSITIVE_INFINITY;

  historyOf(id: number): TrialHistory {
    return this.cases.get(id) ?? NEVER_RUN;
  }

  /** The cases whose gravest outcome is this one. */
  casesThat(outcome: Outcome): number[] {
    return [...this.cases].filter(([, history]) => history.outcome === outcome).map(([id]) => id);
  }

  /** vklab's layer and ggml's `GGML_VK_*` switches work only with this backend. */
  get usesVulkan(): boolean {
    return (this.program?.backend ?? 'Vulkan').startsWith('Vulkan');
  }

  incidentAt(stage: IncidentStage): TrialHistory {
    return this.incidents.get(stage) ?? NEVER_RUN;
  }

  addGpuWork(ops: string[], dispatched: boolean): void {
    for (const op of ops) this.dispatches.set(op, dispatched || this.dispatches.get(op) === true);
  }

  unpack(packed: string): number[] {
    return unpack(packed, this.catalogue.names.length);
  }
}

/** The evidence so far, added up. The plan and the judge read the same ledger. */
export class Ledger {
  readonly head = new SideLedger();
  readonly base = new SideLedger();
  readonly batches: BatchRequest[] = [];
  readonly cures = new Map<number, CuresEvidence>();
  /** Head's cases that the builds themselves show to be affected. */
  readonly affected = new Set<number>();
  /** Those that the traces show to be unaffected, and that are not in the sample. */
  readonly unaffected = new Set<number>();
  /** One for each slice that could trace both sides. */
  readonly traces: TracesEvidence[] = [];
  /** Head's cases of a type that has left the GPU, while others of their op have not. */
  readonly ofIdleTypes = new Set<number>();
  end: EndEvidence | null = null;
  #counterparts: Map<number, number> | null = null;

  add(evidence: CaseEvidence): void {
    switch (evidence.type) {
      case 'program':
        this[evidence.side].program = evidence;
        break;
      case 'listing':
        this[evidence.side].catalogue.append(evidence.cases);
        this.#counterparts = null;
        break;
      case 'batch':
        this.batches.push(this.#requestOf(evidence.side, evidence));
        break;
      case 'trials':
        this.#addTrials(evidence);
        break;
      case 'incident':
        this.#addIncident(evidence);
        break;
      case 'cures':
        this.cures.set(evidence.case, evidence);
        break;
      case 'abandoned':
        for (const id of this[evidence.side].unpack(evidence.cases)) {
          this[evidence.side].abandoned.add(id);
        }
        break;
      case 'affected':
        for (const id of this.head.unpack(evidence.cases)) this.affected.add(id);
        break;
      case 'traces':
        this.traces.push(evidence);
        for (const id of this.head.unpack(evidence.changed)) this.affected.add(id);
        for (const id of this.head.unpack(evidence.unaffected)) this.unaffected.add(id);
        break;
      case 'gpu-work':
        this[evidence.side].addGpuWork(evidence.ops, evidence.dispatched);
        break;
      case 'idle-type':
        for (const id of this.head.unpack(evidence.cases)) this.ofIdleTypes.add(id);
        break;
      case 'end':
        this.end = graverEnd(this.end, evidence);
        break;
    }
  }

  /** Base's number for each of head's cases that it has too, perhaps under an older name. */
  counterparts(): Map<number, number> {
    this.#counterparts ??= counterpartsOf(this.head.catalogue, this.base.catalogue);
    return this.#counterparts;
  }

  /** Head's cases by the numbers that they have on `side`. */
  translate(headIds: number[], side: SideName): number[] {
    if (side === 'head') return headIds;
    const counterparts = this.counterparts();
    return [...new Set(headIds.flatMap((id) => counterparts.get(id) ?? []))];
  }

  #requestOf(side: SideName, packed: NonNullable<IncidentEvidence['request']>): BatchRequest {
    return { cases: this[side].unpack(packed.cases), workers: packed.workers, open: packed.open };
  }

  #addTrials({ side, batch, setting, passed, unsupported, failures }: TrialsEvidence): void {
    const request = this.batches[batch] ?? null;
    const groups = [
      { outcome: 'passed', finding: null, cases: passed } as const,
      { outcome: 'unsupported', finding: null, cases: unsupported } as const,
      ...failures,
    ];
    for (const { outcome, finding, cases } of groups) {
      enter(this[side].cases, this[side].unpack(cases), { outcome, finding, setting, request });
    }
  }

  #addIncident({ side, stage, request, batch, setting, failure }: IncidentEvidence): void {
    const { incidents, crowds } = this[side];
    enter(incidents, [stage], {
      ...(failure ?? { outcome: 'passed', finding: null }),
      setting,
      request: request && this.#requestOf(side, request),
    });
    const whole = batch === null ? undefined : this.batches[batch];
    if (whole && !crowds.has(stage)) crowds.set(stage, whole);
    if (stage !== 'crowd' || setting !== 'apart' || !failure || !request || request.open) return;
    if (request.workers > 1)
      this[side].unsafeWorkers = Math.min(this[side].unsafeWorkers, request.workers);
  }
}

function counterpartsOf(head: Catalogue, base: Catalogue): Map<number, number> {
  const counterparts = new Map<number, number>();
  // Nearly every job's sides share one list, and need no name looked up.
  const isSameList =
    head.names.length === base.names.length &&
    (head.names === base.names || head.names.every((name, id) => name === base.names[id]));
  if (isSameList) {
    for (const id of head.names.keys()) counterparts.set(id, id);
    return counterparts;
  }
  const renamed = findCounterparts(head.names, base.names);
  head.names.forEach((name, id) => {
    const counterpart = base.idOf(renamed.get(name) ?? name);
    if (counterpart !== undefined) counterparts.set(id, counterpart);
  });
  return counterparts;
}

function enter<Key>(histories: Map<Key, TrialHistory>, keys: Key[], trial: CaseTrial): void {
  const alike = groupBy(keys, (key) => histories.get(key) ?? NEVER_RUN);
  for (const [before, group] of alike) {
    const after = withTrial(before, trial);
    for (const key of group) histories.set(key, after);
  }
}
