import { detached, LineSplitter } from '../line-splitter.ts';
import { type LayerEvent, type LayerEventOf, readEvent } from './events.ts';

/** A whole suite compiles 1,600 pipelines. Beyond these limits events are dropped. */
const MAX_PIPELINES = 20_000;
const MAX_THREADS = 1024;
const MAX_SUSPECTS = 16;
const MAX_UNIMITATED = 1000;

/** A pipeline, and what has become of it. */
export interface PipelineCompile extends LayerEventOf<'compile'> {
  /** Null while the driver has it. */
  seconds: number | null;
  dispatched: boolean;
  /** Why the twin did not allow it. */
  refusal: string | null;
}

/** A thread that waits for the GPU, and the pipelines that may be keeping it. */
export interface FenceWait {
  submission: number;
  suspects: PipelineCompile[];
}

/** What the driver is busy with. */
export interface DriverActivity {
  /** It is compiling, or has been since the last look. */
  compiling: boolean;
  /** The same object for as long as no fence signals. */
  wait: FenceWait | null;
}

/** All that matters in one process's recording, as far as it goes and in bounded memory. */
export class Recording {
  /** Only this proves that the layer was loaded. */
  started = false;
  readonly pipelines = new Map<number, PipelineCompile>();
  /** Those that the driver has not returned from, oldest first. */
  readonly compiling = new Set<PipelineCompile>();
  /** The first that the driver or the twin turned down. */
  failedCompile: PipelineCompile | null = null;
  /** The first fatal signal, and what its thread was compiling. */
  crash: { compile: PipelineCompile | null } | null = null;
  /** What was on the GPU when the device was lost. */
  lost: PipelineCompile[] | null = null;
  /** The `VkResult` of the latest `vkCreateDevice`. */
  deviceResult: number | null = null;
  lastAllocation: LayerEventOf<'allocate'> | null = null;
  failedAllocation: LayerEventOf<'allocate'> | null = null;
  /** An injected fault has struck. */
  faulted = false;
  /** The twin's latest refusal of anything but a pipeline. */
  refusal: LayerEventOf<'refused'> | null = null;
  /** Null until a twin is imposed on a device. */
  unimitated: Map<string, LayerEventOf<'unimitated'>> | null = null;

  // A last line with no newline is never handed over, as it may have been cut off.
  readonly #lines = new LineSplitter((line) => this.#add(readEvent(detached(line))));
  readonly #waits = new Map<number, FenceWait>();
  #hasCompiled = false;

  push(text: string): void {
    this.#lines.push(text);
  }

  /** One stuck shader stalls all later submissions, so the earliest wait points to it. */
  get earliestWait(): FenceWait | null {
    const rank = ({ submission }: FenceWait): number => submission || Number.MAX_SAFE_INTEGER;
    return [...this.#waits.values()].sort((a, b) => rank(a) - rank(b))[0] ?? null;
  }

  get hasDispatched(): boolean {
    return [...this.pipelines.values()].some(({ dispatched }) => dispatched);
  }

  look(): DriverActivity {
    const compiling = this.#hasCompiled || this.compiling.size > 0;
    this.#hasCompiled = false;
    const wait = this.earliestWait;
    // A thread can idle for ever on a semaphore that no work has been submitted to signal.
    return { compiling, wait: wait?.submission ? wait : null };
  }

  #add(event: LayerEvent | null): void {
    switch (event?.event) {
      case 'start':
        this.started = true;
        break;
      case 'device':
        this.deviceResult = event.result;
        break;
      case 'compile':
        this.#beginCompile(event);
        break;
      case 'compiled':
        this.#endCompile(event);
        break;
      case 'dispatch':
        for (const compile of this.#known([event.pipeline])) compile.dispatched = true;
        break;
      case 'wait':
        this.#beginWait(event);
        break;
      case 'waited':
        this.#waits.delete(event.thread);
        break;
      case 'lost':
        this.lost ??= this.#known(event.pipelines);
        break;
      case 'allocate':
        this.lastAllocation = event;
        if (event.result !== 0) this.failedAllocation = event;
        break;
      case 'crash':
        this.crash ??= { compile: this.pipelines.get(event.pipeline ?? 0) ?? null };
        break;
      case 'fault':
        this.faulted = true;
        break;
      case 'twin':
        this.unimitated ??= new Map();
        break;
      case 'unimitated':
        if (this.unimitated && this.unimitated.size < MAX_UNIMITATED) {
          this.unimitated.set(event.name, event);
        }
        break;
      case 'refused':
        this.#refuse(event);
        break;
    }
  }

  #known(numbers: number[]): PipelineCompile[] {
    return numbers.flatMap((number) => this.pipelines.get(number) ?? []).slice(0, MAX_SUSPECTS);
  }

  #beginCompile(event: LayerEventOf<'compile'>): void {
    if (this.pipelines.size >= MAX_PIPELINES || this.pipelines.has(event.pipeline)) return;
    const compile = { ...event, seconds: null, dispatched: false, refusal: null };
    this.pipelines.set(event.pipeline, compile);
    this.compiling.add(compile);
  }

  #endCompile({ pipeline, ms, result }: LayerEventOf<'compiled'>): void {
    const compile = this.pipelines.get(pipeline);
    if (!compile || !this.compiling.delete(compile)) return;
    compile.seconds = ms / 1000;
    this.#hasCompiled = true;
    if (result < 0) this.failedCompile ??= compile;
  }

  #beginWait({ thread, submission, pipelines }: LayerEventOf<'wait'>): void {
    if (this.#waits.size >= MAX_THREADS) return;
    this.#waits.set(thread, { submission, suspects: this.#known(pipelines) });
  }

  #refuse(event: LayerEventOf<'refused'>): void {
    const compile = this.pipelines.get(event.pipeline ?? 0);
    if (compile) compile.refusal = event.message;
    else this.refusal = event;
  }
}
