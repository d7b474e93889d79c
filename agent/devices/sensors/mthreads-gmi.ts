import type { SensorReading } from '../../../core/protocol/timing.ts';
import type { AskHost } from '../host-tools.ts';
import { cardOf, type GpuIdentity, numberIn, readingOf } from './reading.ts';

export async function readMthreadsGmi(
  ask: AskHost,
  gpu: GpuIdentity,
): Promise<SensorReading | null> {
  const report = (await ask('mthreads-gmi', ['--query', '--json'])).join('\n');
  // Its versions nest and pad their keys differently, so each is just looked for in the card's part.
  const cards = report
    .split(/(?="Product Name")/)
    .slice(1)
    .map((part) => {
      const field = (key: string): string =>
        new RegExp(`"${key} *": *"([^"]*)"`).exec(part)?.[1] ?? '';
      return { uuid: field('GPU UUID'), name: field('Product Name'), field };
    });
  const card = cardOf(gpu, cards);
  if (!card) return null;
  return readingOf({
    clockMhz: numberIn(card.field('Graphics')),
    celsius: numberIn(card.field('GPU Current Temp')),
    busyPercent: numberIn(card.field('Gpu')),
  });
}
