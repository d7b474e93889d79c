/** In JSON text: an escaped backslash, which must be passed over, then NUL or a lone surrogate. */
const ESCAPE = /(\\\\)|\\u(?:0000|d[89a-f][0-9a-f]{2})/g;

const UNSTORABLE = /[\0\p{Surrogate}]/u;

function isStorable(value: unknown): boolean {
  if (typeof value === 'string') return !UNSTORABLE.test(value);
  if (typeof value !== 'object' || value === null) return true;
  return (Array.isArray(value) ? value : Object.entries(value)).every(isStorable);
}

/** JSON data with U+FFFD for each NUL and lone surrogate, which PostgreSQL refuses to store. */
export function storable<T>(value: T): T {
  if (isStorable(value)) return value;
  const json = JSON.stringify(value);
  return JSON.parse(json.replace(ESCAPE, (_, backslash?: string) => backslash ?? '\uFFFD'));
}
