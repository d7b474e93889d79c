import type { CaseEvidence } from '../../../engine/evidence.ts';
import { Ledger } from '../../../engine/ledger/ledger.ts';
import type { Program, ServerClient } from '../../../engine/process/launch.ts';
import { Session } from '../../../engine/session.ts';
import { ask, type Steps } from '../../../engine/steps.ts';
import type { LlamaTool } from '../../../ggml/llama-tools.ts';
import { type HarnessScript, scriptText } from '../../../harness/launch.ts';
import type { SideName } from '../../../protocol/job.ts';
import type { TimingProblem } from '../../../protocol/timing.ts';
import type { Variables } from '../../../variables.ts';
import { casesOf, type ModelCase } from '../cases.ts';
import { endedUnexplained, type GpuNames, type ModelExecution } from '../checks.ts';
import { requestArguments } from '../command.ts';
import type { ModelEvidence } from '../evidence.ts';
import type { ModelPolicy } from '../policy.ts';
import { stepsOf } from '../server-replies.ts';
import { ModelTranscript } from '../transcript.ts';

/** Which program runs a case: a side, or the control, another backend that head is compared with. */
export type ProgramRole = SideName | 'control';

/** What the suite is run with. All paths are those on the device's host. */
interface ModelHost {
  os: string;
  programs: Record<SideName, Program> & { control?: Program };
  /** Each model's file by its source, or why there is none. */
  models: Map<string, string | TimingProblem>;
  /** A folder that programs may write to, and the file in it that holds `CORPUS`. */
  folder: string;
  corpus: string;
  /** Whether requests can be sent to a server there. */
  hasCurl: boolean;
  hasHarness: boolean;
}

/** What one program found to compute on, for each value of `gpus`. */
interface FoundDevices {
  one: GpuNames;
  all: GpuNames;
}

export interface ToolCommand {
  role: ProgramRole;
  args: string[];
  /** For a server: the bodies to send it, one after another, before it is stopped. */
  requests?: string[];
  tool: LlamaTool;
  env?: Variables;
  hangSeconds?: number;
  /** For the harness, which is loaded only with one. */
  script?: HarnessScript;
}

const TRIES_FOR_A_LOG = 6;

/** The state of one run of the plan. */
export class ModelSession extends Session<ModelPolicy, CaseEvidence, Ledger> {
  readonly host: ModelHost;
  readonly cases: ModelCase[];
  readonly found = new Map<ProgramRole, FoundDevices>();
  /** The files of the CPU's logits, by what they were computed for. */
  readonly references = new Map<string, string>();
  /** Those whose dispatches were seen without the layer. */
  readonly profiled = new Set<ProgramRole>();
  /** Each gets a socket of its own, since one that is killed leaves its file behind. */
  servers = 0;
  override activity = 'listing devices';

  constructor(policy: ModelPolicy, host: ModelHost) {
    super(policy, new Ledger());
    this.host = host;
    this.cases = casesOf(policy);
  }

  caseOf(id: number): ModelCase {
    const found = this.cases[id];
    if (!found) throw new RangeError(`No case has the number ${id}.`);
    return found;
  }

  /** Records what the ledger has no use for. */
  *note(evidence: ModelEvidence): Steps {
    yield* ask('record', evidence);
  }

  /** llama.cpp logs on a thread that it does not wait for, so a busy host loses its last lines. */
  *executeInFull(order: ToolCommand): Steps<ModelExecution> {
    const first = yield* this.execute(order);
    // A second server would find the first one's socket in its way.
    if (order.requests) return first;
    let latest = first;
    for (let tries = 1; tries < TRIES_FOR_A_LOG && endedUnexplained(latest); tries++) {
      latest = yield* this.execute(order);
    }
    // A run that happens to succeed must not hide one that failed.
    return first.code === 0 || latest.code !== 0 ? latest : first;
  }

  /** The budget ends between processes, so that it can't hide a hang. */
  *execute({ tool, script, ...order }: ToolCommand): Steps<ModelExecution> {
    const { role, requests } = order;
    const program = this.host.programs[role];
    const file = program?.tools?.[tool];
    if (!file) throw new TypeError(`The ${role} has no ${tool}.`);
    const transcript = new ModelTranscript();
    const execution = yield* ask('run', {
      ...order,
      ...(role === 'control' ? { side: 'head', program, withoutLayer: true } : { side: role }),
      ...(requests && { cwd: this.host.folder, client: clientOf(transcript, requests) }),
      ...(script && { script: scriptText(script) }),
      file,
      env: order.env ?? {},
      transcript,
      listOnly: false,
      hangSeconds: order.hangSeconds ?? this.policy.hangTimeoutSeconds,
      compileSeconds: this.policy.compileTimeoutSeconds,
      limitSeconds: Number.POSITIVE_INFINITY,
      activity: `${this.activity} on ${role}`,
      counter: this.counter,
    });
    this.spent += execution.seconds;
    return { ...execution, transcript, answers: execution.replies ?? [] };
  }
}

/** Sends the requests in turn, until one is not answered with a completion. */
function clientOf(transcript: ModelTranscript, requests: string[]): ServerClient {
  return {
    isListening: () => transcript.address !== null,
    nextRequest(replies) {
      const [latest, request] = [replies.at(-1), requests[replies.length]];
      if (request === undefined || (latest && !stepsOf(latest))) return undefined;
      return requestArguments(transcript.address ?? '', request);
    },
  };
}
