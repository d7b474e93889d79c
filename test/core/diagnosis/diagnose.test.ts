import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { diagnoseLines, LogReader } from '../../../core/diagnosis/diagnose.ts';
import { FAILURE_KINDS } from '../../../core/diagnosis/finding.ts';
import { RULES } from '../../../core/diagnosis/rules/rules.ts';
import { CASES } from './cases.ts';
import { REPORTED } from './reported.ts';

const diagnose = (log) => diagnoseLines(log.split('\n'));

it.each(CASES)('reads %s as %s', (_, kinds, log) => {
  const { kind, also } = diagnose(log);
  expect([kind, ...also].join(' ')).toBe(kinds);
});

it.each(REPORTED)('finds the cause of %s: %s', (_, kind, log) => {
  expect(diagnose(log).kind).toBe(kind);
});

it('has a rule for every kind of failure', () => {
  expect(new Set([...RULES.map(({ kind }) => kind), 'none'])).toEqual(new Set(FAILURE_KINDS));
});

describe('the device', () => {
  const two = `ggml_vulkan: 0 = Intel(R) Graphics (RPL-S) (Intel open-source Mesa driver) | uma: 1
ggml_vulkan: 1 = NVIDIA GeForce RTX 3090 (NVIDIA) | uma: 0\n`;

  it.each([
    ['the error names', `${two}ggml_vulkan: device lost on Vulkan1`],
    ['was under test', `${two}Backend 2/3: Vulkan1\n  ADD(n=1): FAIL\nBackend 3/3: CPU`],
    ['holds the model', `${two}load_tensors: Vulkan1 model buffer size = 9 MiB\nAborted`],
    ['a table lists', 'using device Vulkan0 (NVIDIA GeForce RTX 3090) (0000:01:00.0) - 9 MiB free'],
    ['a section describes', 'Backend 1/2: SYCL0\n  Device description: NVIDIA GeForce RTX 3090'],
  ])('is the one that %s', (_, log) => {
    expect(diagnose(log).device).toBe('NVIDIA GeForce RTX 3090');
  });

  it.each([
    [
      'Vulkan0: AMD Radeon RX 6700 XT (RADV NAVI22) | uma: 0',
      'AMD Radeon RX 6700 XT (RADV NAVI22)',
    ],
    ['Vulkan0: Intel(R) Arc(tm) A770 (DG2) (Mesa driver) | uma: 0', 'Intel(R) Arc(tm) A770 (DG2)'],
  ])('loses only its driver in the old banner %s', (banner, name) => {
    expect(diagnose(banner).device).toBe(name);
  });
});

describe('failed cases', () => {
  it.each([
    ['a verdict on a later line', '  ADD(n=1): MESA: warning: slow\n[ADD] NMSE = 1 > 0.1 FAIL'],
    ['csv', '"Vulkan0","ADD","n=1","test","1","test failed",""'],
    ['sql', "VALUES ('t', 'c', 'Vulkan0', 'ADD', 'n=1', 'test', '1', '0', 'test failed', '0');"],
  ])('are found in %s', (_, log) => {
    expect(diagnose(log)).toMatchObject({ kind: 'wrong-result', failedCases: ['ADD(n=1)'] });
  });

  it('end with their list', () => {
    const log = 'Failing tests:\n  ADD(n=1)\n  Backend Vulkan0: FAIL\nnow running MUL(n=2)';
    expect(diagnose(log).failedCases).toEqual(['ADD(n=1)']);
  });

  it('are kept up to a limit, and a flood of lines is not', () => {
    const reader = new LogReader();
    for (let n = 0; n < 50_001; n += 1) reader.push(`[ADD] ERR = ${n} > 0.1   ADD(n=${n}): FAIL`);
    const { failedCases, failedCasesTruncated, lines } = reader.diagnosis();
    expect([failedCases.length, failedCasesTruncated, lines.length]).toEqual([50_000, true, 16]);
  });
});

it("quotes a compiler's error with its source, from among the build's other lines", () => {
  const error = ["/s/a.cpp:9:5: error: 'x' was not declared", '    9 |     x();', '      |     ^'];
  const log = ['[1/9] Building CXX object b.o', ...error, '[2/9] Building CXX object c.o'];
  expect(diagnoseLines(log).lines).toEqual(error);
});

it.each([
  ['exit code -1073741819', '0xC0000005, an access violation'],
  ['exit code: 3221225501', '0xC000001D, an instruction that this CPU lacks'],
  ['exit code -2147483645', '0x80000003, a breakpoint'],
  ['Process completed with exit code 132.', 'SIGILL'],
  ['Program terminated with signal 7', 'SIGBUS'],
  ['llama.service: Main process exited, code=dumped, status=11/SEGV', 'SIGSEGV'],
  ['Main PID: 812 (code=killed, signal=ILL)', 'SIGILL'],
  ['ollama.service: Main process exited, code=killed, status=6/ABRT', 'aborted'],
  ['ollama.service: Main process exited, code=killed, status=9/KILL', 'killed'],
  ['Speicherzugriffsfehler (Speicherabzug geschrieben)', 'SIGSEGV'],
  ['run.sh : ligne 3 : 812 Instruction non permise ./main', 'SIGILL'],
  ['Ошибка шины', 'SIGBUS'],
  ['段错误（核心已转储）', 'SIGSEGV'],
  ['Abgebrochen (Speicherabzug geschrieben)', 'aborted'],
  ['Processus arrêté', 'killed'],
  ['[1]  6793 illegal hardware instruction  ./main', 'SIGILL'],
])('names the end in "%s"', (line, name) => {
  expect(diagnose(line).summary).toContain(name);
});

it.each([
  'llama.service: Main process exited, code=killed, status=15/TERM',
  'Abandon all hope',
  '这不是段错误的原因',
])('sees no death in "%s"', (line) => {
  expect(diagnose(line).kind).toBe('none');
});

describe.each([
  ['Killed', 'killed'],
  ['Killed: 9', 'killed'],
  ['Getötet', 'killed'],
  ['Aborted', 'aborted'],
])("the shell's word %s", (word, name) => {
  it.each([
    '.........',
    '.',
    'loading model ... ',
    '  MUL_MAT(type_a=f16): ',
    '[1]4.5210,[2]5.0113,',
    '  |=====>     | 3/20 - 1.20s/it',
    'progress = 45%',
    '[1]+  ',
  ])('is found after "%s"', (output) => {
    expect(diagnose(output + word).summary).toContain(name);
  });

  it.each(['The Man Who ', 'state = Job.', 'onTask'])('is not found after "%s"', (text) => {
    expect(diagnose(text + word).kind).toBe('none');
  });
});

describe('what is said to a model or by it', () => {
  it.each([
    'srv  log_server_r: request:  {"messages":[{"role":"user","content":"a Segmentation fault?"}]}',
    'srv  log_server_r: response: {"choices":[{"text":"\\"ErrorDeviceLost\\" means"}]}',
    '      "content": "GGML_ASSERT(n > 0) failed, and the line is cut',
    'level=DEBUG msg="chat request" prompt="explain std::bad_alloc"',
    "main: prompt: 'what is SIGSEGV'",
    '[00:00:00.000 --> 00:00:04.000]   and then we got a segmentation fault',
  ])('is no failure in %s', (line) => {
    expect(diagnose(line).kind).toBe('none');
  });

  it('can still be garbled', () => {
    expect(diagnose(`{"content":"${'G'.repeat(40)}"}`).kind).toBe('wrong-result');
  });

  it.each([
    '{"prompt":"SIGSEGV","error":{"message":"vk::Queue::submit: ErrorDeviceLost"}}',
    'prompt="SIGSEGV" error="vk::Queue::submit: ErrorDeviceLost"',
  ])('hides no failure beside it in %s', (line) => {
    expect(diagnose(line)).toMatchObject({ kind: 'device-lost', also: [], lines: [line] });
  });
});

describe("the system's report of a death", () => {
  const passed = '  ADD(n=1): OK\n  1/1 tests passed\n2/2 backends passed\nOK\n';
  const segfault = (name, file) =>
    `[ 50.1] ${name}[882]: segfault at 0 ip 55 error 4 in ${file}[55+9]`;

  it.each([
    segfault('chrome', 'chrome'),
    segfault('Web Content', 'libvulkan_radeon.so'),
    'traps: gnome-shell[90] general protection fault ip:7f sp:7f error:0 in libc.so.6[7f+1]',
    'Process 882 (firefox) of user 1000 dumped core.',
    'cups.service: Main process exited, code=dumped, status=11/SEGV',
  ])('is passed over beside our output when it is of another program: %s', (line) => {
    expect(diagnose(passed + line).kind).toBe('none');
    expect(diagnose(`${line}\n${passed}`).kind).toBe('none');
  });

  it.each([
    passed + segfault('test-backend-op', 'libc.so.6'),
    passed + segfault('my-app', 'libggml-base.so'),
    segfault('my-app', 'my-app'),
    `load_tensors: Vulkan0 model buffer size = 9 MiB\n${segfault('my-app', 'my-app')}`,
  ])('counts when it may be of ours: %s', (log) => {
    expect(diagnose(log).kind).toBe('crash');
  });
});

it('can be asked in the middle of a log, and read on', () => {
  const reader = new LogReader();
  reader.push('  ADD(n=1): OK');
  expect(reader.diagnosis().kind).toBe('incomplete');
  reader.push('  1/1 tests passed');
  expect(reader.diagnosis().kind).toBe('none');
});

it('passes on no control character', () => {
  const noise = fc.string({ unit: fc.constantFrom(...'\x1b\x07\x00\x9b\u202e[]0;m\\a') });
  fc.assert(
    fc.property(noise, (text) => {
      const { lines, device } = diagnoseLines([
        `ggml_vulkan: 0 = GPU${text} (driver) | uma: 0`,
        `ErrorDeviceLost ${text}`,
      ]);
      expect(lines).toHaveLength(1);
      expect(`${lines}${device}`).not.toMatch(/[\p{Cc}\p{Cf}]/u);
    }),
    { seed: 1 },
  );
});
