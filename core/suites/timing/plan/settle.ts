import type { Steps } from '../../../engine/steps.ts';
import { ask } from '../../../engine/steps.ts';
import { disturbanceOf, isHot } from '../calm.ts';
import type { TimingSession } from './session.ts';

const POLL_SECONDS = 1;
const COOLING_SECONDS = 60;
/** A GPU goes on looking busy for a moment after the suite's own process has ended. */
const QUIETING_SECONDS = 4;

/** Records the GPU's sensors, after waiting a while for it to cool and fall idle. */
export function* settle(session: TimingSession): Steps {
  const { device } = session.expected('head');
  if (device === null) return;
  let reading = yield* ask('readSensors', { device, afterSeconds: 0 });
  let waitedSeconds = 0;
  while (reading && disturbanceOf(reading) !== null) {
    const cooling = Math.min(COOLING_SECONDS, session.secondsLeft / 4);
    if (waitedSeconds >= Math.max(QUIETING_SECONDS, isHot(reading) ? cooling : 0)) break;
    reading = yield* ask('readSensors', { device, afterSeconds: POLL_SECONDS });
    waitedSeconds += POLL_SECONDS;
  }
  session.spent += waitedSeconds;
  if (reading) yield* session.record({ type: 'sensors', reading, waitedSeconds });
}
