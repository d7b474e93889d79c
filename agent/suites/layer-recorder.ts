import type { CasePolicy } from '../../core/engine/policy.ts';
import { deathOf, type Execution, endedAbnormally } from '../../core/engine/process/execution.ts';
import type { Launch, Program } from '../../core/engine/process/launch.ts';
import { dispatchesOf, inventoryOf } from '../../core/layer/coverage.ts';
import type { LayerEvidence } from '../../core/layer/evidence.ts';
import type { Recording } from '../../core/layer/recording.ts';
import { ShaderIndex } from '../../core/layer/shader-index.ts';
import { notImitatedIn } from '../../core/layer/twin.ts';
import { FAULTS, layerVariables } from '../../core/layer/variables.ts';
import { SIDES, type SideName } from '../../core/protocol/job.ts';
import { flattenTwin } from '../../core/twins/layer-input.ts';
import type { LayerLocation } from '../toolchains/build-probe-and-layer.ts';
import { LayerEventReader } from './layer-event-reader.ts';
import { type LaunchContext, runProgram } from './run-program.ts';

export interface LayerJob {
  layer: LayerLocation;
  policy: CasePolicy;
  programs: { head: Program; base?: Program };
  record: (evidence: LayerEvidence) => Promise<void>;
}

/** Enough to debug a driver that crashes on every shader. */
const MAX_SAVED_MODULES = 16;

const NOT_LOADED = "the program's Vulkan loader did not load it";

/** Runs the processes of one job under the layer, and records what that adds to their output. */
export class LayerRecorder {
  readonly #job: LayerJob;
  readonly #runner: LaunchContext;
  readonly #indexes: Partial<Record<SideName, ShaderIndex>> = {};
  readonly #reported = new Map<SideName, { problem: string | null; struck: boolean }>();
  readonly #saved = new Set<string>();
  #hasReportedTwin = false;
  #hasReportedShaders = false;

  constructor(job: LayerJob, runner: LaunchContext) {
    this.#job = job;
    this.#runner = runner;
  }

  /** Results that were obtained without the twin would pass for the twin's. */
  get mustStop(): boolean {
    return this.#job.policy.twin !== null && [...this.#reported.values()].some((it) => it.problem);
  }

  async begin(): Promise<void> {
    const { layer } = this.#job;
    if ('problem' in layer) for (const side of SIDES) await this.#reportStatus(side, layer.problem);
  }

  async execute(command: Launch): Promise<Execution> {
    const { layer, policy, programs } = this.#job;
    const { transport } = this.#runner;
    const program = command.program ?? programs[command.side] ?? programs.head;
    if ('problem' in layer) return runProgram(command, program, this.#runner);

    const scratch = await transport.scratch();
    try {
      const places = {
        layer: await transport.push(layer.folder),
        recording: scratch.path,
        twin: policy.twin && (await scratch.write('twin.txt', flattenTwin(policy.twin))),
      };
      const own = { ...transport.env, ...program.env, ...command.env };
      // Only a fault can name a shader. Otherwise they are read while the first process runs.
      const nameable = own[FAULTS] ? await this.#indexOf(command.side) : new ShaderIndex();
      const env = { ...command.env, ...layerVariables(own, places, nameable, transport.os) };
      const events = new LayerEventReader(scratch);
      const watching = runProgram({ ...command, env }, program, this.#runner, events);
      const indexing = this.#indexOf(command.side);
      await Promise.allSettled([watching, indexing]);
      const [bare, index] = await Promise.all([watching, indexing]);
      const { recording } = events;
      const isSidesOwn = !command.program;
      if (!recording.started) {
        // One that died before its first Vulkan call says nothing of the layer.
        const { results, computed } = bare.transcript;
        if (isSidesOwn && (results.length > 0 || computed))
          await this.#reportStatus(command.side, NOT_LOADED);
        return bare;
      }
      const execution = { ...bare, capture: { recording, index, saved: this.#saved } };
      if (isSidesOwn) await this.#report(command, recording);
      // A checked Vulkan error ends the program with 1, just as a wrong result does.
      if (endedAbnormally(execution) || execution.code === 1) {
        await this.#save(deathOf(execution).finding.shader?.key, events);
      }
      return execution;
    } finally {
      await scratch.remove();
    }
  }

  async #indexOf(side: SideName): Promise<ShaderIndex> {
    this.#indexes[side] ??= new ShaderIndex(await this.#job.programs[side]?.readShaders?.());
    return this.#indexes[side];
  }

  async #reportStatus(side: SideName, problem: string | null, struck = false): Promise<void> {
    const known = this.#reported.get(side);
    const isNew = !known || problem !== null || (struck && !known.struck);
    if (known?.problem || !isNew) return;
    this.#reported.set(side, { problem, struck });
    const faults = this.#job.programs[side]?.env[FAULTS] || null;
    await this.#job.record({ type: 'layer', side, problem, faults, ...(faults && { struck }) });
  }

  async #report({ side, opsUnderTest }: Launch, recording: Recording): Promise<void> {
    const { policy, record } = this.#job;
    await this.#reportStatus(side, null, recording.faulted);
    if (recording.unimitated && !this.#hasReportedTwin) {
      this.#hasReportedTwin = true;
      await record({ type: 'twin', notImitated: notImitatedIn(recording) });
    }
    if (side !== 'head' || !opsUnderTest) return;
    const head = await this.#indexOf('head');
    if (!this.#hasReportedShaders) {
      this.#hasReportedShaders = true;
      await record(inventoryOf(head, await this.#indexOf('base'), policy.dispatchedLastNight));
    }
    await record(dispatchesOf(recording, head, opsUnderTest));
  }

  async #save(key: string | undefined, events: LayerEventReader): Promise<void> {
    if (!key || this.#saved.has(key) || this.#saved.size >= MAX_SAVED_MODULES) return;
    const module = await events.moduleOf(key);
    if (!module) return;
    this.#saved.add(key);
    await this.#job.record({ type: 'spirv', key, base64: Buffer.from(module).toString('base64') });
  }
}
