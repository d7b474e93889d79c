import fc from 'fast-check';
import { expect, test } from 'vitest';
import { runProbe } from '../../agent/devices/probe.ts';
import { readIoreg } from '../../agent/devices/sensors/ioreg.ts';
import { readMthreadsGmi } from '../../agent/devices/sensors/mthreads-gmi.ts';
import { readNvidiaSmi } from '../../agent/devices/sensors/nvidia-smi.ts';
import { loadBetween } from '../../agent/owner/owner-activity.ts';
import { readSystemLog } from '../../agent/platforms/operating-system.ts';
import { parseSerial } from '../../agent/transports/adb.ts';
import {
  DEFAULT_PHONE_LIMITS,
  exceededLimitIn,
} from '../../agent/transports/android/battery-and-heat.ts';
import { linesOfInterest } from '../../agent/transports/android/crash-logs.ts';
import { ControlMessages } from '../../agent/transports/remote/control-messages.ts';
import { parseSshAddress } from '../../agent/transports/ssh.ts';
import { LabError } from '../../core/errors.ts';
import { sensorReadingSchema } from '../../core/protocol/timing.ts';
import {
  cut,
  damaged,
  forAll,
  inPieces,
  linesOf,
  randomText,
  SEEDED,
  unlessRefused,
  withNoise,
} from '../support/damage.ts';

const forAllAsync = (values, check) => fc.assert(fc.asyncProperty(values, check), SEEDED);
const printing = (text: string) => () => Promise.resolve(linesOf(text));

test("the probe's report is read whole among noise, and a damaged one is the lab's error", async () => {
  const report = { loader: { version: '1.3.239', layers: ['VK_LAYER_A'] }, devices: [] };
  const whole = JSON.stringify(report, null, 2);
  function probe(text: string) {
    const run = ({ onLine }) => {
      for (const line of linesOf(text)) onLine(line, 'stdout');
      return Promise.resolve({ code: 0, signal: null });
    };
    return runProbe('probe', { push: (file) => file, run });
  }
  await forAllAsync(fc.tuple(randomText, randomText), async ([before, after]) => {
    expect(await probe([before, whole, after].join('\n'))).toEqual(report);
  });
  await forAllAsync(cut(whole.slice(0, -1)), async (text) => {
    await expect(probe(text)).rejects.toThrow(LabError);
  });
  await forAllAsync(damaged([whole]), async (text) => {
    await probe(text).catch((error) => expect(error).toBeInstanceOf(LabError));
  });
});

test.each([
  ['nvidia-smi', readNvidiaSmi, 'GPU-aa, A GPU, 1980, 84, 3, Not Active, Active'],
  ['mthreads-gmi', readMthreadsGmi, '{"Product Name": "A GPU", "Gpu": "7%", "Graphics": "18MHz"}'],
  ['ioreg', readIoreg, '"PerformanceStatistics" = {"Device Utilization %"=12,"x"=1}'],
])('%s gives a reading that the lab accepts, or none', async (_, read, whole) => {
  const readingIn = (text: string) => read(printing(text), { name: 'A GPU' });
  sensorReadingSchema.parse(await readingIn(whole));
  await forAllAsync(damaged([whole]), async (text) => {
    sensorReadingSchema.nullable().parse(await readingIn(text));
  });
});

test.each([
  ['linux', '2026-07-16T07:26:39,709287+00:00 NVRM: Xid (PCI:0000:01:00): 109, pid=7'],
  ['darwin', '2026-07-16 07:26:39.709 localhost kernel[0]: (AGX) GPU restart'],
  ['freebsd', 'Jul 16 07:26:00\nJul 16 07:26:39 box kernel: drmn0: ring gfx timeout'],
  [
    'win32',
    "<Event><Provider Name='Display'/><EventID>4101</EventID>" +
      "<TimeCreated SystemTime='2026-07-16T07:26:39Z'/><Data>amdkmdag</Data></Event>",
  ],
])("%s's log keeps its line among noise, and makes nothing up", async (os, whole) => {
  const linesIn = (text: string) => readSystemLog(os, printing(text), new Date());
  const [line] = await linesIn(whole);
  await forAllAsync(randomText, async (noise) => {
    expect(await linesIn(`${whole}\n${noise}`)).toContain(line);
  });
  await forAllAsync(damaged([whole]), async (text) => {
    expect(String(await linesIn(text))).not.toContain('undefined');
  });
});

const ROOT = '/data/local/tmp/vklab/0a1b';

const crashOf = (program: string, cause: string) => [
  '*** *** *** *** *** *** *** ***',
  `pid: 71, tid: 73, name: worker  >>> ${program} <<<`,
  `Abort message: '${cause}'`,
  `      #00 pc 0000000000031d20  ${program} (main+96)`,
];
const logged = (lines: string[]) =>
  lines.map((text) => `  101.000    80    80 F DEBUG   : ${text}`);
const OURS = crashOf(`${ROOT}/folders/2c3d/test-backend-ops`, 'ours');
const THEIRS = crashOf('org.example.diary', 'secret');

test('logcat gives the same crash among noise', () => {
  const whole = logged(OURS).join('\n');
  const read = (text: string) => linesOfInterest(linesOf(text), ROOT, 100, 71);
  expect(read(whole)).toHaveLength(3);
  forAll(withNoise(whole), (text) => expect(read(text)).toEqual(read(whole)));
});

test("nothing of an app's crash is kept, though logcat drops or mixes lines", () => {
  const lines = [THEIRS, OURS, THEIRS].flatMap((report, process) =>
    logged(report).map((line) => line.replaceAll('80', `8${process}`)),
  );
  forAll(fc.oneof(fc.subarray(lines), fc.shuffledSubarray(lines)), (some) => {
    expect(String(linesOfInterest(some, ROOT, 100, 71))).not.toMatch(/diary|secret/);
  });
});

test('a phone that is well is not sent to rest by a state that was cut off', () => {
  const whole =
    '  present: true\n  level: 100\n  scale: 100\n  temperature: 250\nThermal Status: 0';
  forAll(cut(whole), (text) =>
    expect(exceededLimitIn(linesOf(text), DEFAULT_PHONE_LIMITS)).toBeNull(),
  );
});

test("a GPU's load is a number, whatever its counters are", () => {
  const counters = damaged(['drm-engine-gfx:\t120 ns\ndrm-cycles-rcs: 5\ndrm-total-cycles-rcs: 9']);
  forAll(fc.tuple(counters, counters), ([before, after]) => {
    expect(loadBetween(before, after, 500)).toSatisfy((load) => load >= 0 && load < Infinity);
  });
});

test("a remote host's words are parted from any output, in any pieces", () => {
  const words = new ControlMessages();
  const [, mark] = /echo "(.*)\$\*"/.exec(words.definition);
  const output = fc.array(fc.oneof(randomText, cut(mark.slice(0, -2)))).map((all) => all.join(''));
  const streams = fc.tuple(output, output).chain(([before, after]) => {
    const pieces = inPieces(`${before}${mark}here\n${after}${mark}end 0\r\n`);
    return fc.tuple(fc.constant(before + after), pieces);
  });
  forAll(streams, ([text, pieces]) => {
    const heard = { words: [], text: '' };
    const read = words.reader(
      (word) => heard.words.push(word),
      (more) => {
        heard.text += more;
      },
    );
    for (const piece of pieces) read(piece);
    expect(heard).toEqual({ words: ['here', 'end 0'], text });
  });
});

test('an address or a serial number is refused, or is one word that is no option', () => {
  forAll(damaged(['ssh://me@board.example:22', '[::1]:5555', 'R5CT10ABCDE']), (text) => {
    const { user, host } = unlessRefused(() => parseSshAddress(text)) ?? {};
    for (const word of [user, host, unlessRefused(() => parseSerial(text))].filter(Boolean)) {
      expect(word).toMatch(/^[^-\s]\S*$/);
    }
  });
});
