import { expect, test } from 'vitest';
import { readAndroidLog } from '../../../../agent/transports/android/crash-logs.ts';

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

const logged = (time: number, tag: string, lines: string[], writer = 80) =>
  lines.map((text) => `         ${time.toFixed(3)}    ${writer}    80 F ${tag.padEnd(8)}: ${text}`);

/** Asks a phone whose clock reads 105, about a program that started a moment ago. */
function linesOfInterest(lines: string[], pid = 71) {
  return readAndroidLog({ lines: async () => ['105.0', ...lines] }, ROOT, new Date(), pid);
}

test.each([
  ['logcat', logged(101, 'DEBUG', reportOf(PROGRAM))],
  ['a tombstone', ['vklab-tombstone 101.5', ...reportOf(PROGRAM)]],
])('a crash in %s is cut to its cause and the stack of the thread that died', async (_, lines) => {
  expect(await linesOfInterest(lines)).toEqual(SUMMARY);
});

test("another process's crash is not laid on this one", async () => {
  const other = reportOf(PROGRAM, '6 (SIGABRT)');
  const lines = [...logged(105, 'DEBUG', other), 'vklab-tombstone 105', ...other];
  expect(await linesOfInterest(lines, 7)).toEqual([]);
});

test('nor is an old crash of a process with the same id', async () => {
  const lines = [
    ...logged(10, 'DEBUG', reportOf(PROGRAM)),
    'vklab-tombstone 10',
    ...reportOf(PROGRAM),
  ];
  expect(await linesOfInterest(lines)).toEqual([]);
});

test("the driver's complaints in another process do not count", async () => {
  const lines = logged(101, 'AdrenoVK-0', ['Failed to link shaders.']);
  expect(await linesOfInterest(lines)).toEqual([]);
});

test("the driver's complaints are kept, and nothing of the owner's apps", async () => {
  const lines = [
    '--------- beginning of main',
    ...logged(101, 'Messages', ['could not send: see you at eight']),
    ...logged(101, 'AdrenoVK-0', ['Failed to link shaders.'], 71),
    ...logged(102, 'DEBUG', reportOf(PROGRAM)),
    ...logged(103, 'DEBUG', reportOf('org.example.diary')),
  ];
  expect(await linesOfInterest(lines)).toEqual(['AdrenoVK-0: Failed to link shaders.', ...SUMMARY]);
});
