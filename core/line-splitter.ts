/** Far more than any real line. Beyond it a line is cut, so endless output costs no memory. */
export const MAX_LINE_LENGTH = 16_384;

/** Turns pieces of text into lines without their endings. */
export class LineSplitter {
  readonly #onLine: (line: string) => void;
  #partial = '';

  constructor(onLine: (line: string) => void) {
    this.#onLine = onLine;
  }

  push(text: string): void {
    let start = 0;
    for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', start)) {
      this.#append(text, start, end);
      this.#flush();
      start = end + 1;
    }
    this.#append(text, start, text.length);
  }

  /** Hands over a last line that had no ending. */
  end(): void {
    if (this.#partial !== '') this.#flush();
  }

  #append(text: string, start: number, end: number): void {
    const room = MAX_LINE_LENGTH - this.#partial.length;
    this.#partial += text.slice(start, Math.min(end, start + room));
  }

  #flush(): void {
    const line = this.#partial;
    this.#partial = '';
    this.#onLine(line.endsWith('\r') ? line.slice(0, -1) : line);
  }
}

/** A copy to keep. V8 backs a slice with the whole text that it was cut from. */
export function detached(text: string): string {
  return structuredClone(text);
}
