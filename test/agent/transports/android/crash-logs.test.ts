import { expect, test } from 'vitest';
import { linesOfInterest } from '../../../../agent/transports/android/crash-logs.ts';

const ROOT = '/data/local/tmp/vklab/0a1b';
const PROGRAM = `${ROOT}/folders/2c3d/test-backend-ops`;

const reportOf = (program: string, signal = '11 (SIGSEGV)') => [
  '*** *** *** *** *** *** *** *** *** *** *** *** *** *** *** ***',
  "ABI: 'arm64'",
  `pid: 71, tid: 73, name: worker  >>> ${program} <<<`,
  `signal ${signal}, code 1 (SEGV_MAPERR), fault addr 0x0000000000000010`,
  '    x0  0000000000000000  x1  0000007fd0c2a1b0',
  'backtrace:',
  '      #00 pc 00000000008a41c4  /vendor/lib64/libllvm-qgl.so (BuildId: 5e1f)',
  `      #01 pc 0000000000031d20  ${program} (main+96)`,
  '',
  'pid: 71, tid: 71, name: another thread',
  '      #00 pc 000000000004dd5c  /apex/com.android.runtime/lib64/bionic/libc.so (syscall+28)',
];

const SUMMARY = [
  'pid: 71, tid: 73, name: worker  >>> test-backend-ops <<<',
  'signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0000000000000010',
  '#00 pc 00000000008a41c4  /vendor/lib64/libllvm-qgl.so (BuildId: 5e1f)',
  '#01 pc 0000000000031d20  test-backend-ops (main+96)',
];

const logged = (time: number, tag: string, lines: string[]) =>
  lines.map((text) => `         ${time.toFixed(3)}    80    80 F ${tag.padEnd(8)}: ${text}`);

test.each([
  ['logcat', logged(101, 'DEBUG', reportOf(PROGRAM))],
  ['a tombstone', ['vklab-tombstone 101.5', ...reportOf(PROGRAM)]],
])('a crash in %s is cut to its cause and the stack of the thread that died', (_, lines) => {
  expect(linesOfInterest(lines, ROOT, 100)).toEqual(SUMMARY);
});

test("the last process's crash is not laid on this one", () => {
  const earlier = reportOf(PROGRAM, '6 (SIGABRT)');
  const lines = [...logged(99.9, 'DEBUG', earlier), 'vklab-tombstone 99.9', ...earlier];
  expect(linesOfInterest(lines, ROOT, 100)).toEqual([]);
});

test("the driver's complaints in another process do not count", () => {
  const lines = logged(101, 'AdrenoVK-0', ['Failed to link shaders.']);
  expect(linesOfInterest(lines, ROOT, 100, 71)).toEqual([]);
});

test("the driver's complaints are kept, and nothing of the owner's apps", () => {
  const lines = [
    '--------- beginning of main',
    ...logged(101, 'Messages', ['could not send: see you at eight']),
    ...logged(101, 'AdrenoVK-0', ['Failed to link shaders.']),
    ...logged(102, 'DEBUG', reportOf(PROGRAM)),
    ...logged(103, 'DEBUG', reportOf('org.example.diary')),
  ];
  expect(linesOfInterest(lines, ROOT, 100, 80)).toEqual([
    'AdrenoVK-0: Failed to link shaders.',
    ...SUMMARY,
  ]);
});
