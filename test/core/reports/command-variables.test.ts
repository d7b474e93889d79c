import { expect, test } from 'vitest';
import { explanationOf } from '../../../core/protocol/result.ts';
import { explanationBlocks } from '../../../core/reports/explanations.ts';
import { write } from '../../../core/reports/output-format.ts';
import { shellLine } from '../../../core/shell.ts';

test.each(['linux', 'win32'])('a report says once why its %s commands set each variable', (os) => {
  const env = { GGML_VK_DISABLE_COOPMAT: '1', GGML_VK_DISABLE_COOPMAT2: '1' };
  const command = `cmake -B build -DGGML_VULKAN=ON\n${shellLine({ env, file: 'test-backend-ops', args: [] }, os)}`;
  const failures = ['ADD', 'MUL'].map((title) =>
    explanationOf({ change: 'regressed', title, command }),
  );
  const report = write(explanationBlocks(failures), 'terminal');
  expect(report.match(/GGML_VK_DISABLE_COOPMAT switches off .* on lavapipe/g)).toHaveLength(1);
  expect(report).toContain('The run had GGML_VK_DISABLE_COOPMAT2 set by');
});
