import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readBuildFacts } from '../../../../agent/bundles/build/cmake-cache.ts';
import { localTransport } from '../../../../agent/transports/local.ts';
import { GLSLC_EXTENSIONS } from '../../../../core/devices/capabilities.ts';
import { scratchFolder } from '../../../support/vklab.ts';

test("a cache gives the flags that matter, and what its tools can do if they're there", async () => {
  const folder = await scratchFolder();
  const glslc = join(folder, 'glslc');
  const script = [
    '#!/bin/sh',
    'echo "shaderc 2025"',
    `echo "<stdin>:2: warning: '#extension' : extension not supported: GL_EXT_bfloat16" >&2`,
  ];
  await writeFile(glslc, script.join('\n'), { mode: 0o755 });
  const cache = [
    '//ggml: use Vulkan',
    'GGML_VULKAN:BOOL=ON',
    'GGML_VULKAN_DEBUG:BOOL=OFF',
    'GGML_CUDA:BOOL=OFF',
    'GGML_CUDA_FA:BOOL=ON',
    'GGML_BIN_INSTALL_DIR:PATH=bin',
    'CMAKE_CXX_FLAGS:STRING=',
    'CMAKE_CXX_COMPILER:FILEPATH=/nonexistent/c++',
    `Vulkan_GLSLC_EXECUTABLE:FILEPATH=${glslc}`,
  ];
  await writeFile(join(folder, 'CMakeCache.txt'), cache.join('\r\n'));

  expect(await readBuildFacts(folder, localTransport({}))).toEqual({
    compiler: null,
    glslc: 'shaderc 2025',
    glslcExtensions: GLSLC_EXTENSIONS.filter((name) => name !== 'GL_EXT_bfloat16'),
    cmakeFlags: ['-DGGML_VULKAN=ON'],
  });
});
