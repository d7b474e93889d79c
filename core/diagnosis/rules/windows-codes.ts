/** An exit code in 64 bits, as a program that extends its sign prints it. */
const signExtended = (code: number): bigint => BigInt.asUintN(64, BigInt(code | 0));

/** Tools print a code in hexadecimal or decimal, in 32 or 64 bits, with or without its sign. */
export function windowsCodePatterns(code: number): RegExp[] {
  const forms = [`(0x)?(f{8})?${code.toString(16)}`, code, -(code | 0), signExtended(code)];
  return forms.map((form) => new RegExp(`\\b${form}\\b`, 'i'));
}

/** LM Studio holds the 64 bits in a JavaScript number, which 2,048 codes in a row share. */
export function roundedWindowsCode(code: number): string {
  return String(Number(signExtended(code)));
}

export function windowsCodeName(code: number): string {
  return `0x${code.toString(16).toUpperCase()}`;
}
