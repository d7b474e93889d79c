import { expect, test } from 'vitest';
import { utf16 } from '../support/utf16.ts';
import { GGML, startLab } from './test-lab.ts';

const bannerWith = (bytes: number) =>
  `ggml_vulkan: 0 = Rare (odd) | uma: 0 | fp16: 1 | warp size: 32 | shared memory: ${bytes} | matrix cores: none\n`;

test("a target's twin file comes from base, in UTF-16 too, and a bad one stops the run at once", async () => {
  const lab = await startLab();
  const agent = await lab.enrol();
  const config = { ...GGML, 'vklab.yml': utf16('targets: {rare: {twin: ci/rare.txt}}') };
  const withTwin = (text: string) => ({ ...config, 'ci/rare.txt': utf16(text) });

  const run = await lab.submit({
    base: withTwin(bannerWith(16_384)),
    head: withTwin(bannerWith(1)),
  });

  const { twin } = (await agent.lease()).spec.policy;
  expect(twin.limits.maxComputeSharedMemorySize).toBe(16_384);
  expect((await lab.run(run)).jobs).toMatchObject([{ twin: twin.name }]);
  for (const base of [config, withTwin('{"capabilities": 3}')]) {
    expect(await lab.trySubmit({ base })).toMatchObject({
      status: 400,
      body: { message: expect.stringContaining('ci/rare.txt') },
    });
  }
});
