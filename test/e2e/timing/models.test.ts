import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTestLab, reportOf, urlOf } from '../lab/test-lab.ts';

const { folder, repo, start } = await createTestLab();

const TOOLS = `
if (LLAMA_BUILD_TOOLS)
  add_executable(llama-bench tools/llama-bench.cpp)
  target_link_libraries(llama-bench PRIVATE ggml-vulkan)
endif()
`;

/** A stand-in that runs no model: its rate is compiled in, so it tells which build was timed. */
const llamaBench = (tokensPerSecond) => `#include <cstdio>
#include "ggml-vulkan.h"
int main() {
  ggml_vk_init();
  std::printf(R"({"gpu_info": "%s", "avg_ts": ${tokensPerSecond}})", ggml_vk_description(0));
  std::puts("");
}
`;

test("the lab builds each side's llama-bench, times the model with it, and bisects a slowdown", async () => {
  const model = join(folder, 'tiny.gguf');
  await writeFile(model, 'GGUF');
  await repo.commit({
    'CMakeLists.txt': (text) => text + TOOLS,
    'tools/llama-bench.cpp': llamaBench(100),
    'vklab.yml': JSON.stringify({
      timing: { models: [model], matrix: { prompt: [0] }, 'fail-over': 10 },
      targets: { models: { suites: ['timing'] } },
    }),
  });
  const slow = await repo.branch('slow', { 'tools/llama-bench.cpp': llamaBench(80) });
  await urlOf(start('lab', ['up', '--port', '0']));

  const { jobs } = await reportOf(start('lab', ['run', '--head', 'slow', '--json']), 1);

  expect(jobs[0].result.timings).toContainEqual(
    expect.objectContaining({
      name: 'tiny.gguf(test=tg128,fa=1,depth=0,kv=f16,batch=512)',
      result: 'slower',
      ratio: expect.closeTo(1.25),
    }),
  );

  const range = ['--good', 'main', '--bad', 'slow'];
  const bisected = await start('lab', ['bisect', ...range, '--model', model, '--json']).ending;
  expect(JSON.parse(bisected.stdout).causes, bisected.stderr).toMatchObject([
    { blame: { kind: 'commit', commit: { id: slow.commit } } },
  ]);
});
