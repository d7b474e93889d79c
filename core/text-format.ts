/** Such as `1 case` and `29,137 cases`. */
export function count(number: number, noun: string): string {
  return `${grouped(number)} ${noun}${number === 1 ? '' : 's'}`;
}

// These two are called as modules load. The first use of Intl would add 20 ms to each command.

export function grouped(number: number): string {
  if (Number.isSafeInteger(number)) return String(number).replace(/\B(?=(\d{3})+$)/g, ',');
  return number.toLocaleString('en-US');
}

/** Such as `a, b and c`. */
export function listed(items: string[], conjunction: 'and' | 'or' = 'and'): string {
  const first = items.slice(0, -1).join(', ');
  return items.length > 1 ? `${first} ${conjunction} ${items.at(-1)}` : items.join();
}

/** Such as `7.1%` for 0.071, and `112%` for 1.12. */
export function percent(share: number): string {
  const digits = share < 0.9995 ? 1 : 0;
  const style = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return `${(share * 100).toLocaleString('en-US', style)}%`;
}

/** From this ratio up, a factor reads better than a percentage. */
export const TWOFOLD = 2;

/** Such as `15.6×`. */
export function factor(ratio: number): string {
  return `${ratio.toLocaleString('en-US', { minimumFractionDigits: 1, maximumFractionDigits: 1 })}×`;
}

/** Such as `512 B` and `1.5 GiB`. */
export function size(bytes: number): string {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  const amount = (bytes / 1024 ** power).toLocaleString('en-US', { maximumFractionDigits: 1 });
  return `${amount} ${units[power]}`;
}

/** The start of a commit's id, by which people know it. */
export function shortId(id: string): string {
  return id.slice(0, 9);
}
