import { expect, it } from 'vitest';
import { diagnoseLines } from '../../../core/diagnosis/diagnose.ts';

const DRIVER = '?? () from /usr/lib/libvulkan_radeon.so';
const IDLE = ['?? () from libc.so.6', 'pthread_cond_wait () from libc.so.6', DRIVER];
const POLLING = ['__GI___poll () from libc.so.6', DRIVER];
const OWN = ['_ZN17llama_kv_cache5applyEv () from libllama.so', 'main ()'];
const WORKING = ['ggml_vec_dot_f32 () from libggml-cpu.so'];
const WAITING = ['pthread_cond_wait () from libc.so.6', 'ggml_vk_load_shaders ()'];
const ABORTING = ['syscall () from libc.so.6', 'abort () from libc.so.6', DRIVER];

const frames = (stack: string[]) => stack.map((frame, n) => `#${n}  0x00007f01 in ${frame}`);
const gdb = (...stacks: string[][]) =>
  stacks.flatMap((stack, n) => [`Thread ${stacks.length - n} (LWP 8):`, ...frames(stack)]);
const signal = (thread: number) => `Thread ${thread} "app" received signal SIGSEGV`;
const CORE = 'Program terminated with signal SIGSEGV, Segmentation fault.';
const coredump = (...stacks: string[][]) => [
  'Process 4411 (llama-server) of user 1000 dumped core.',
  ...stacks.flatMap((stack, n) => [`  Stack trace of thread ${4411 + n}:`, ...frames(stack)]),
];
const tombstone = (first: string[], ...others: string[][]) => [
  'signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0',
  ...frames(first),
  ...others.flatMap((stack) => ['--- --- --- --- --- --- --- ---', ...frames(stack)]),
];
const macos = (crashed: string, other: string) => [
  'Exception Type: EXC_BAD_ACCESS (SIGSEGV)',
  'Thread 0:: Dispatch queue: com.apple.main-thread',
  `0   ${other}   0x1045 f + 12`,
  'Thread 1 Crashed:',
  `0   ${crashed}   0x1046 g + 12`,
];

it.each([
  ['asleep in coredumpctl', coredump(OWN, IDLE)],
  ['busy in coredumpctl', coredump(OWN, IDLE, [DRIVER])],
  ['asleep in gdb', [signal(1), ...gdb(IDLE, OWN)]],
  ['busy in gdb', [signal(1), ...gdb([DRIVER], OWN)]],
  ['busy in a core', [CORE, '[Current thread is 1 (LWP 8)]', ...gdb([DRIVER], OWN)]],
  ['asleep, and gdb names no thread', [CORE, ...gdb(IDLE, POLLING, OWN)]],
  ['in a tombstone', tombstone(OWN, IDLE, [DRIVER])],
  ['in a report of macOS', macos('libllama.dylib', 'libMoltenVK.dylib')],
  ['in lldb', ['* thread #1, stop reason = signal SIGSEGV', '  thread #2', ...frames(IDLE)]],
])('does not blame the driver for a thread that is %s', (_, log) => {
  expect(diagnoseLines(log)).toMatchObject({ kind: 'crash', also: [] });
});

it.each([
  ['first in coredumpctl', coredump([DRIVER], OWN, IDLE)],
  ['after a sleeping one', coredump(WAITING, [DRIVER])],
  ['in a second dump', [...coredump(OWN, IDLE), ...coredump([DRIVER])]],
  ['after one that works in ggml', [signal(2), ...gdb(WORKING, [DRIVER], WAITING)]],
  ['in a wait that it was given bad memory for', [signal(2), ...gdb(IDLE, OWN)]],
  ['not named by gdb', [CORE, ...gdb(IDLE, WAITING, [DRIVER])]],
  ['aborting', [CORE, ...gdb(IDLE, ABORTING)]],
  ['shown by a later bt', [signal(2), 'Thread 1 (LWP 8):', '(gdb) bt', ...frames([DRIVER])]],
  ['first in a tombstone', tombstone([DRIVER], OWN, IDLE)],
  ['marked by macOS', macos('libMoltenVK.dylib', 'libllama.dylib')],
  ['reported by the kernel', [...gdb(IDLE), 'app[7]: segfault at 18 in libvulkan_radeon.so[7f+5]']],
])('blames the driver for a crashed thread that is %s', (_, log) => {
  expect(diagnoseLines(log).kind).toBe('driver-crash');
});
