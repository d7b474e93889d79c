import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { toolchainFor } from '../../../agent/toolchains/cross-compilers.ts';
import { definedIn } from '../../../core/devices/cpu-baseline.ts';
import { scratchFolder } from '../../support/vklab.ts';

const PROGRAM = `#include <vulkan/vulkan.h>
int main(void) { return !vkGetInstanceProcAddr(0, "vkCreateInstance"); }`;

async function siteWith(env = {}) {
  const own = { cmakeArgs: ['-DOWN=1'] };
  return { own, folder: await scratchFolder(), env: { PATH: process.env.PATH, ...env } };
}

test("this machine's platform gets its own toolchain", async () => {
  const site = await siteWith();
  expect(await toolchainFor(`${process.platform}-${process.arch}`, site)).toBe(site.own);
});

test.each([
  ['linux-arm64', 'aarch64-linux-gnu', /elf64-littleaarch64[\s\S]*NEEDED +libvulkan\.so\.1/],
  ['win32-x64', 'x86_64-w64-mingw32', /pei-x86-64[\s\S]*DLL Name: vulkan-1\.dll/],
])("a program for %s asks for its host's Vulkan loader", async (platform, triple, expected) => {
  const site = await siteWith();
  const { cmakeArgs } = await toolchainFor(platform, site);
  const [compiler, include, loader] = [
    'CMAKE_C_COMPILER',
    'Vulkan_INCLUDE_DIR',
    'Vulkan_LIBRARY',
  ].map((name) => definedIn(cmakeArgs, name));
  const run = execa({ cwd: site.folder });
  await writeFile(join(site.folder, 'main.c'), PROGRAM);
  await run(compiler, ['-I', include, 'main.c', loader, '-o', 'main.exe']);
  expect((await run(`${triple}-objdump`, ['-p', 'main.exe'])).stdout).toMatch(expected);
});

test.each([
  ['win32-x64', { PATH: '/nonexistent' }, 'from the package g++-mingw-w64-x86-64-posix'],
  ['android-arm64', {}, 'needs the Android NDK, with its folder in ANDROID_NDK_HOME'],
  ['android-arm64', { ANDROID_NDK_HOME: '/no/ndk ' }, 'no /no/ndk/build/cmake/android.toolchain'],
  ['freebsd-x64', {}, "can't build for freebsd-x64"],
])('says what a build for %s lacks', async (platform, env, problem) => {
  expect((await toolchainFor(platform, await siteWith(env))).problem).toContain(problem);
});
