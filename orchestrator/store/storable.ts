/** In JSON text: an escaped backslash, which must be passed over, then NUL or a lone surrogate. */
const ESCAPE = /(\\\\)|\\u(?:0000|d[89a-f][0-9a-f]{2})/g;

/** JSON data with U+FFFD for each NUL and lone surrogate, which PostgreSQL refuses to store. */
export function storable<T>(value: T): T {
  const json = JSON.stringify(value);
  const mended = json.replace(ESCAPE, (_, backslash?: string) => backslash ?? '\uFFFD');
  return mended === json ? value : JSON.parse(mended);
}
