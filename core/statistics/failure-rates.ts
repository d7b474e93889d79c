import { fisherWorse, type Rate } from './fisher.ts';

/** The first run and 24 reruns. */
export const MAX_RUNS = 25;

/** A failure that shows half the time stays hidden for 8 reruns once in 256. */
const PATIENT_RUNS = 9;

export interface RateTestOptions {
  /** The chance of a false "worse" that is accepted. */
  alpha: number;
  /** Each failure costs a timeout, so evidence is taken from the side that passes. */
  costly: boolean;
}

export type RateComparison = 'worse' | 'not-worse' | { rerun: ('suspect' | 'control')[] };

/** The failure did not show again in enough reruns. */
export function isRare({ failures, runs }: Rate): boolean {
  return (failures === 0 && runs >= 3) || (failures <= 1 && runs >= PATIENT_RUNS);
}

/** Whether `suspect` fails more often than `control` beyond chance, or who must run again. */
export function compareRates(
  suspect: Rate,
  control: Rate,
  standard: RateTestOptions,
): RateComparison {
  if (isRare(suspect)) return 'not-worse';
  if (suspect.failures === 0) return { rerun: ['suspect'] };
  if (control.runs === 0) return { rerun: ['control'] };

  const fewest = Math.min(suspect.runs, control.runs);
  const plain = always(suspect) && suspect.runs >= (standard.costly ? 3 : 5);
  const contrast = plain && control.failures === 0;
  // Looking after every rerun gives luck more chances, so an early look must be ten times surer.
  const alpha = contrast || fewest >= MAX_RUNS ? standard.alpha : standard.alpha / 10;
  if (fisherWorse(suspect, control) <= alpha) return 'worse';
  if (isFutile(suspect, control, standard)) return 'not-worse';

  if (suspect.failures === 1 || control.runs >= MAX_RUNS) return { rerun: ['suspect'] };
  if (suspect.runs >= MAX_RUNS || (contrast && standard.costly)) return { rerun: ['control'] };
  return { rerun: ['suspect', 'control'] };
}

function always({ failures, runs }: Rate): boolean {
  return failures === runs;
}

function isFutile(suspect: Rate, control: Rate, { costly }: RateTestOptions): boolean {
  const fewest = Math.min(suspect.runs, control.runs);
  if (always(control) && fewest >= (costly ? 2 : 5)) return true;
  const noWorse = suspect.failures / suspect.runs <= control.failures / control.runs;
  return fewest >= MAX_RUNS || (noWorse && fewest >= PATIENT_RUNS);
}
