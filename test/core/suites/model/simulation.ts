import { LLAMA_TOOLS } from '../../../../core/ggml/llama-tools.ts';
import { judgeEvidence } from '../../../../core/suites/judge.ts';
import { planModel } from '../../../../core/suites/model/plan/plan.ts';
import { modelPolicySchema } from '../../../../core/suites/model/policy.ts';
import { evidenceSchema } from '../../../../core/suites/schemas.ts';
import { playerOf } from '../../../fixtures/mini-llama/script.mjs';
import { drive } from '../../../support/drive.ts';

const GPUS = { Vulkan0: 'Intel(R) Arc(TM) 140V GPU (16GB)' };

/** Plans and judges the suite on scripted tools. Each process takes a second. */
export function simulate({ policy: asked = {}, bench = {}, gpus = GPUS, ...roles } = {}) {
  const policy = modelPolicySchema.parse({ models: [{ source: 'tiny-dense-f32' }], ...asked });
  const programs = Object.fromEntries(
    Object.entries({ base: {}, head: {}, ...roles }).map(([role, { tools, ...own }]) => {
      const files = Object.fromEntries((tools ?? LLAMA_TOOLS).map((tool) => [tool, tool]));
      return [role, { file: role, env: {}, tools: files, ...own }];
    }),
  );
  const evidence = [];
  const launches = [];
  const log = [];
  const control = programs.control && { device: 'SYCL0', env: {} };
  drive(planModel({ ...policy, control }, { os: 'linux', ...programs }), {
    placeModels: (models) => bench.models ?? new Map(models.map(({ source }) => [source, source])),
    placeControl: () => programs.control,
    writeFile: ({ name }) => ({ folder: '/scratch', path: `/scratch/${name}` }),
    hasCurl: () => bench.hasCurl ?? true,
    record: (item) => evidence.push(evidenceSchema.parse(item)),
    log: (line) => log.push(line),
    run(launch) {
      launches.push(launch);
      return execute(launch, { gpus, faults: [], ...(launch.program ?? programs[launch.side]) });
    },
  });
  return { ...judgeEvidence(evidence, { suite: 'model', policy }), launches, evidence, log };
}

function execute({ file, args, env, transcript, client }, { faults, gpus }) {
  const player = playerOf({ tool: file, args, env, faults, gpus });
  const { lines, code } = player.start();
  const isServing = client !== undefined && code === 0;
  if (isServing) lines.push('main: server is listening on unix://0.sock');
  for (const line of lines) transcript.push(line, 'stdout');
  const replies = [];
  while (isServing && client.nextRequest(replies)) {
    replies.push({
      body: player.answer(replies.length),
      peakBytes: player.peakBytes(replies.length),
    });
  }
  const stoppedFor = isServing ? 'served' : null;
  return { transcript, replies, code, signal: null, stoppedFor, seconds: 1, systemLog: [] };
}
