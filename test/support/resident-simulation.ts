import { unpack } from '../../core/cases/packing.ts';

// What the harness prints under `trace` and `time`, for a simulated timing job.

export const DEVICE = 'Simulated GPU';

/** Given to `simulateTiming`, it makes the host one that has the harness. */
export const WITH_HARNESS = { harness: { problem: null } };

/** What it is taken to cost to start a process, and to prepare and time one case. */
const [START_SECONDS, CASE_SECONDS] = [1.5, 0.15];

const report = (fields) => `vklab-harness ${JSON.stringify(fields)}`;
const OPENED = report({ type: 'device', description: DEVICE });
const ENDED = report({ type: 'end' });

const wordsAfter = ({ script }, keyword) =>
  script
    .split('\n')
    .map((line) => line.split(' '))
    .flatMap(([first, ...words]) => (first === keyword ? [words] : []));

/**
 * Head's traces differ for the `changed` cases. A case costs more the later it is listed. A graph
 * that is run has the status `graphs`.
 */
export function playTrace(launch, names, { changed = [], refusal, registers, graphs: result }) {
  if (refusal) return { lines: [report({ type: 'problem', message: refusal })], code: 1 };
  if (launch.script.startsWith('graphs')) {
    const isTrace = wordsAfter(launch, 'repeats')[0][0] === '0';
    const own = { type: 'graph', status: (!isTrace && result) || 'passed', hash: '0'.repeat(16) };
    const graphs = wordsAfter(launch, 'graph').map((_, place) => report({ ...own, place }));
    return { lines: [OPENED, ...graphs, ENDED], seconds: START_SECONDS };
  }
  if (launch.script.startsWith('compile')) return playCompile(launch, registers);
  const pipeline = { type: 'pipeline', name: 'matmul', shader: '0'.repeat(16), constants: [] };
  const own = registers ? [report({ ...pipeline, key: launch.side.repeat(4) })] : [];
  const traces = unpack(wordsAfter(launch, 'cases')[0][0], names.length).map((place) => {
    const hash = (launch.side === 'head' && changed.includes(names[place]) ? '1' : '0').repeat(16);
    return report({
      type: 'trace',
      place,
      printed: `  ${names[place]}: `,
      hash,
      cost: place,
      pipelines: own.map(() => 0),
    });
  });
  return { lines: [OPENED, ...own, ...traces, ENDED], seconds: START_SECONDS };
}

/** With `registers` for each side, all cases use one pipeline, which differs between the sides. */
function playCompile(launch, registers) {
  const [[key]] = wordsAfter(launch, 'pipelines');
  const statistics = { 'Register Count': registers[launch.side] };
  const compiled = {
    type: 'compiled',
    key,
    result: 0,
    microseconds: 1,
    sharedBytes: 0,
    statistics,
  };
  return { lines: [OPENED, report(compiled), ENDED], seconds: START_SECONDS };
}

/**
 * `timeOf` is asked once for each process and case, the earlier process first. It gives a time for
 * all turns, a time for each, `{ printed }` for a case without samples, `{ seconds }` for one that
 * takes that long (with `silentSeconds` at a stretch), or how the process ends.
 */
export function playResidentPair(launches, script) {
  const played = launches.map(() => ({ lines: [OPENED], seconds: START_SECONDS, isOver: false }));
  const scripts = launches.map((launch) => wordsAfter(launch, 'case'));
  for (const index of scripts[0].keys()) {
    if (played.some(({ isOver }) => isOver)) break;
    for (const [at, launch] of launches.entries()) {
      const [place, order] = scripts[at][index];
      const name = caseAt(Number(place), launch, script);
      const time = script.timeOf(name, launch.side, 'resident');
      const own = played[at];
      Object.assign(own, progressOf(own, time, launch));
      if (!own.isOver) own.lines.push(samplesOf(index, name, time, order.length - 1));
    }
  }
  return played.map(({ isOver, lines, ...ending }) => ({
    lines: isOver ? lines : [...lines, ENDED],
    ...ending,
  }));
}

/** A process's clock after one more case, and how it ended if it did. */
function progressOf(played, time, { hangSeconds, limitSeconds }) {
  const { code, signal = null, lines = [], stoppedFor, silentSeconds } = time;
  const isSilent = stoppedFor || silentSeconds > hangSeconds;
  const seconds = played.seconds + (isSilent ? hangSeconds : (time.seconds ?? CASE_SECONDS));
  const ended = { seconds, code: null, isOver: true };
  if (seconds > limitSeconds) return { ...ended, stoppedFor: 'budget', seconds: limitSeconds };
  if (isSilent) return { ...ended, stoppedFor: 'silence', silentSeconds: hangSeconds };
  if (code === undefined) return { seconds };
  return { ...ended, code, signal, lines: [...played.lines, ...lines] };
}

/** A graph has no name on the host, so its lines stand for it. */
function caseAt(place, { side, args, script }, { cases, baseCases = cases, testCases }) {
  const listed = args[0] === 'test' ? testCases : { base: baseCases, head: cases }[side];
  return script.split(/^graph /m)[place + 1] ?? listed[place];
}

function samplesOf(index, name, time, turns) {
  const runs = 100;
  const times = Array.isArray(time) ? time : Array(turns).fill(time.seconds ? 100 : time);
  return report({
    type: 'samples',
    index,
    printed: time.printed ?? `  ${name}:  8192 runs - 1.00 us/run - 117.44 MFLOP/run`,
    runs,
    nanoseconds: time.printed ? [] : times.map((it) => Math.round(it * 1e3 * runs)),
    busyNanoseconds: (CASE_SECONDS / 2) * 1e9,
  });
}
