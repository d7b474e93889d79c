import { expect, test } from 'vitest';
import { type FailedProgram, linesTiedTo } from '../../../core/diagnosis/system-log-filter.ts';

const WRONG_RESULT: FailedProgram = {
  name: 'test-backend-ops',
  pids: [500, 503],
  signal: null,
  finished: true,
  gpu: { name: 'AMD Radeon RX 7600 (RADV NAVI33)', pci: '0000:03:00.0' },
};
const died = (signal: string) => ({ signal, finished: false });
const GEFORCE = { gpu: { name: 'NVIDIA GeForce RTX 4070', pci: '0000:01:00.0' } };
const LAVAPIPE = { gpu: { name: 'llvmpipe (LLVM 15.0.6, 256 bits)' } };

const segfault = (who: string) => `${who}: segfault at 18 ip 7f sp 7e error 4 in libc.so.6[7f+5]`;
const killed = (who: string) => `Out of memory: Killed process ${who} total-vm:9kB`;
const xid = (rest: string, bus = '01') => `NVRM: Xid (PCI:0000:${bus}:00): ${rest}`;
const fence = (gpu: string) => `Fence expiration time out i915-${gpu}:test-backend-ops[911]:6e!`;
const hang = (who: string, gpu = '0000:03:00.0') =>
  [
    `amdgpu ${gpu}: ring gfx_0.0.0 timeout, signaled seq=4`,
    `amdgpu ${gpu}:  Process ${who} thread t pid 8`,
    `amdgpu ${gpu}: GPU reset succeeded, trying to resume`,
    '[drm] VRAM is lost due to GPU reset!',
  ].join('\n');

const tied = (log: string, facts: object) =>
  linesTiedTo({ ...WRONG_RESULT, ...facts }, log.split('\n')).join('\n');

test.each([
  ['a thread with a name of its own', segfault('llvmpipe-3[503]'), died('SIGSEGV')],
  ['a thread that was never seen', segfault('test-backend-op[520]'), died('SIGSEGV')],
  ['its kill', killed('500 (test-backend-op)'), died('SIGKILL')],
  ['its hang', hang('test-backend-op pid 500'), {}],
  ['the hang of a program that it wraps', hang('real-program pid 503'), {}],
  ["another's hang that may have taken its GPU", hang('firefox pid 7'), died('SIGABRT')],
  ['its Xid', xid('109, pid=500, name=test-backend-op, Ch 20'), GEFORCE],
  ['an Xid of all its GPU', xid('79, pid=7, name=chrome, GPU has fallen off the bus'), GEFORCE],
  ['its fence, by name alone', fence('drmn0'), LAVAPIPE],
  [
    'a GPU with no address',
    'panthor fb000000.gpu: [drm] job timeout',
    { gpu: { name: 'Mali-G6' } },
  ],
  ["Windows' reset of its driver", 'Event ID 4101 from source Display: amdwddmg, ', {}],
])('%s counts', (_, log, facts) => {
  expect(tied(log, facts)).toBe(log);
});

test.each([
  ["another program's segfault", segfault('firefox[520]'), died('SIGSEGV')],
  ["another's trap", 'traps: node[520] general protection fault ip:7f sp:7e', {}],
  ["a namesake's segfault, when it did not crash", segfault('test-backend-op[520]'), {}],
  ["an older namesake's segfault", segfault('test-backend-op[20]'), died('SIGSEGV')],
  ["a namesake's kill, when it crashed", killed('520 (test-backend-op)'), died('SIGSEGV')],
  ["another's kill", `oom-kill:task=java,pid=7,uid=0\n${killed('7 (java)')}`, died('SIGKILL')],
  ["another's death on FreeBSD", 'pid 7 (vi), jid 0, uid 1: exited on signal 6', died('SIGABRT')],
  ["another's error in Metal", 'localhost Safari[7]: (Metal) GPU Timeout Error', {}],
  ["a namesake's hang on another card", hang('test-backend-op pid 520', '0000:04:00.0'), {}],
  ["another's hang, when it ran to its end", hang('firefox pid 7'), {}],
  ["another's Xid, when it ran to its end", xid('13, pid=7, name=llama-server, Ch 2'), GEFORCE],
  ['an Xid of another card', xid('79, GPU has fallen off the bus', '02'), GEFORCE],
  ["another vendor's driver", 'Event ID 4101 from source Display: igfxn, ', {}],
  ['any GPU, for a software device', `${xid('79, GPU')}\n${fence('0000:00:02.0')}`, LAVAPIPE],
])('%s does not count', (_, log, facts) => {
  expect(tied(log, facts)).toBe('');
});
