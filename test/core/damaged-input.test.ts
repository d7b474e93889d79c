import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseCase } from '../../core/cases/case.ts';
import { holds, pack, unpack } from '../../core/cases/packing.ts';
import { selectionMatcher, selectionSchema } from '../../core/cases/selection.ts';
import { configSchema, parseConfig } from '../../core/config/config.ts';
import { diagnoseLines } from '../../core/diagnosis/diagnose.ts';
import { shaderKeySchema } from '../../core/ggml/compute-pipeline.ts';
import { findCommand, parseCommand } from '../../core/github/comment-command.ts';
import { Recording } from '../../core/layer/recording.ts';
import { fingerprintOf } from '../../core/layer/spirv.ts';
import { parseOwnerSettings } from '../../core/owner/settings.ts';
import { findingSchema } from '../../core/protocol/finding.ts';
import { parseTwin } from '../../core/twins/parse.ts';
import { twinSchema } from '../../core/twins/twin.ts';
import {
  cut,
  damaged,
  forAll,
  inPieces,
  linesOf,
  unlessRefused,
  withNoise,
} from '../support/damage.ts';
import { compile, event, ran, textOf } from '../support/recordings.ts';

const read = (path: string) => readFileSync(path, 'utf8');
const examplesIn = (page: string) =>
  [...read(page).matchAll(/```yaml\n([^`]+)```/g)].map(([, yaml]) => yaml);

const LOGS = readdirSync('test/fixtures/logs')
  .filter((name) => name.endsWith('.log'))
  .map((name) => read(`test/fixtures/logs/${name}`));

describe('whatever is done to it,', () => {
  test('vklab.yml is refused, or is a config that the lab can store', () => {
    forAll(damaged(examplesIn('docs/reference/configuration.md')), (text) => {
      configSchema.nullable().parse(unlessRefused(() => parseConfig(text)));
    });
  });

  test("an owner's file is refused, or has hours within the week", () => {
    forAll(damaged(examplesIn('docs/guides/owner.md')), (text) => {
      const { hours = [] } = unlessRefused(() => parseOwnerSettings('agent.yml', text)) ?? {};
      const isSound = ({ start, length }) => start >= 0 && start < 7 * 24 * 60 && length > 0;
      expect(hours.every(isSound)).toBe(true);
    });
  });

  test('a profile or a banner is refused, or is a twin', () => {
    const banners = LOGS.flatMap((log) => /ggml_vulkan: 0 = .*/.exec(log) ?? []);
    const profile = read('core/twins/shipped/mtt-x300.json');
    forAll(fc.oneof(damaged([profile]), damaged(banners)), (text) => {
      twinSchema.nullable().parse(unlessRefused(() => parseTwin(text, 'twin.json')));
    });
  });

  test('a comment is refused, or is the command that it names', () => {
    const comments = [
      `Odd.\n/vklab run amd,nvidia -o 'ADD,MUL_.*' -p "type=f32" --head-env GGML_VK_DISABLE_F16=1`,
      '/vklab time --model tiny --target=intel',
      '/vklab approve 0123abc',
      '/vklab accept the driver is to blame\n```\n/vklab cancel\n```',
    ];
    forAll(damaged(comments), (comment) => {
      const line = findCommand(comment);
      const command = line === null ? null : unlessRefused(() => parseCommand(line));
      if (command) expect(line.replace(/^time/i, 'run')).toMatch(RegExp(`^${command.name}`, 'i'));
    });
  });

  test('a log has a diagnosis that the lab accepts, with lines to show for it', () => {
    forAll(damaged(LOGS), (log) => {
      const { kind, lines } = findingSchema.parse(diagnoseLines(linesOf(log)));
      expect(lines.length > 0).toBe(kind !== 'none');
    });
  });

  test('a selection is refused, or can be matched', () => {
    forAll(damaged(['ADD,^MUL_[A-Z]+$,ROLL(shift=[1,2],v=0)', 'type=(f16|f32)']), (text) => {
      for (const selection of [{ ops: text }, { params: text }]) {
        const { data } = selectionSchema.safeParse(selection);
        if (data) expect(selectionMatcher(data)('ADD(type=f32)')).toBeTypeOf('boolean');
      }
    });
  });

  test('packed cases are in order and in range, and pack to what they were read as', () => {
    const ids = [...Array(30).keys()];
    const packed = fc.string({ unit: fc.constantFrom(...'0129,,--') });
    forAll(fc.oneof(packed, damaged(['0-5,7,9-20,25'])), (text) => {
      const found = unpack(text, ids.length);
      expect(found).toEqual(ids.filter((id) => holds(pack(found), id)));
    });
  });

  test('a module is no SPIR-V, or has a key', () => {
    const header = Buffer.from(Uint32Array.of(0x0723_0203, 0x1_0300, 0, 9, 0).buffer);
    forAll(fc.tuple(fc.uint8Array({ maxLength: 80, size: 'max' }), fc.nat(100)), ([body, end]) => {
      const fingerprint = fingerprintOf(Buffer.concat([header, body]).subarray(0, end));
      expect(shaderKeySchema.safeParse(fingerprint?.key).success).toBe(end >= header.length);
    });
  });
});

test("a case's name gives back its parameters, and all that are whole if it was cut", () => {
  const value = fc.stringMatching(/^(\w{1,6}|\[\d(,-?\d){0,3}\]|\{\[\d,\d\],\w\})$/);
  const params = fc.dictionary(fc.stringMatching(/^[a-z]\w{0,5}$/), value).map(Object.entries);
  forAll(fc.tuple(params, fc.nat(40)), ([entries, end]) => {
    const text = entries.map((entry) => entry.join('=')).join();
    expect(parseCase(`ADD(${text})`)).toEqual({ op: 'ADD', params: new Map(entries) });
    const whole = [...parseCase(`ADD(${text.slice(0, end)})`).params].slice(0, -1);
    expect(whole).toEqual(entries.slice(0, whole.length));
  });
});

describe('a log', () => {
  const failing = LOGS.filter(
    (log) => !/^(none|incomplete)$/.test(diagnoseLines(linesOf(log)).kind),
  );
  const pairs = (damage) =>
    fc.constantFrom(...failing).chain((log) => fc.tuple(fc.constant(log), damage(log)));

  test("keeps its cause among another program's lines", () => {
    const chatter = fc.lorem().map((words) => `app: ${words}`);
    forAll(
      pairs((log) => withNoise(log, chatter)),
      (logs) => {
        const [whole, noisy] = logs.map((log) => diagnoseLines(linesOf(log)));
        expect(noisy.kind).toBe(whole.kind);
      },
    );
  });

  test('names no other failed case when it is cut off', () => {
    forAll(pairs(cut), (logs) => {
      const [whole, part] = logs.map((log) => diagnoseLines(linesOf(log)));
      expect(whole.failedCases).toEqual(expect.arrayContaining(part.failedCases));
    });
  });
});

describe("the layer's recording", () => {
  const wait = event('wait', { submission: 1, pipelines: [1] });
  const whole = textOf([
    ...ran(1, 'add'),
    wait,
    compile(2, 'mul'),
    event('crash', { pipeline: 2 }),
  ]);

  function stateOf(...pieces: string[]) {
    const recording = new Recording();
    for (const piece of pieces) recording.push(piece);
    return { ...recording, ...recording.look() };
  }

  test('reads the same in any pieces, and among noise', () => {
    const pieces = withNoise(whole).chain(inPieces);
    forAll(pieces, (all) => expect(stateOf(...all)).toEqual(stateOf(whole)));
  });

  test('has only pipelines of real keys, whatever is done to it', () => {
    forAll(damaged([whole]), (text) => {
      for (const { shader } of stateOf(text).pipelines.values()) shaderKeySchema.parse(shader);
    });
  });
});
