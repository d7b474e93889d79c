import { describe, expect, it } from 'vitest';
import { NEVER_RUN, withTrial } from '../../../../core/engine/ledger/trial-history.ts';
import { Transcript } from '../../../../core/engine/process/transcript.ts';

describe("a complaint that lands on another worker's line", () => {
  function linesOfFailures(...lines: string[]) {
    const transcript = new Transcript();
    for (const line of lines) transcript.push(line, 'stdout');
    return transcript.results.filter(({ verdict }) => verdict === 'failed').map((it) => it.lines);
  }

  it.each([
    ['sentinel mismatch: sent_4', 'OK'],
    ['[ADD] ERR = 1.0 > 0.5', 'OK'],
    ['[ADD] NaN at index 3 (Vulkan0=nan CPU=1.0)', 'not supported [Vulkan0]'],
  ])('goes to the next failure alone: %s', (complaint, verdict) => {
    const lines = [`${complaint}   ADD(n=1): ${verdict}`, '  ADD(n=2): OK', '  ADD(n=3): FAIL'];
    expect(linesOfFailures(...lines, '  ADD(n=4): FAIL')).toEqual([[complaint], []]);
  });

  it('is not just anything before a name', () => {
    expect(linesOfFailures('12:00:01.5   ADD(n=1): OK', '  ADD(n=2): FAIL')).toEqual([[]]);
  });
});

describe('a finding', () => {
  const failure = ([workers, kind], run) => ({
    outcome: 'failed',
    finding: { kind, run },
    setting: 'apart',
    request: { cases: [0], workers, open: false },
  });
  const runThatTells = (...runs) => runs.map(failure).reduce(withTrial, NEVER_RUN).finding.run;

  it.each(['wrong-result', 'memory-corruption'])('from under -j gives way to one of %s', (kind) => {
    expect(runThatTells([4, 'wrong-result'], [4, kind], [1, kind], [1, kind])).toBe(2);
  });

  it('keeps a cause that a rerun does not show', () => {
    expect(runThatTells([4, 'memory-corruption'], [1, 'wrong-result'])).toBe(0);
  });
});
