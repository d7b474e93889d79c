import { MAX_LINE_LENGTH } from '../line-splitter.ts';

/** How PowerShell reports the first line that a program writes to stderr. */
const ERROR_RECORD = /^\S{1,200}\.exe : |NativeCommandError/;

/** It wraps after a space, and keeps the space. A case's result may end in one too. */
const WRAPPED = /^(?! {2}\S+\().{60,} $/;

/** Joins the lines that Windows PowerShell wrapped as it saved a program's stderr. */
export class PowerShellLineJoiner {
  readonly #onLine: (line: string) => void;
  #isPowerShell = false;
  #start = '';

  constructor(onLine: (line: string) => void) {
    this.#onLine = onLine;
  }

  push(piece: string): void {
    if (piece === '') return;
    this.#isPowerShell ||= ERROR_RECORD.test(piece);
    this.#start += piece;
    const goesOn = this.#isPowerShell && WRAPPED.test(piece);
    if (!goesOn || this.#start.length >= MAX_LINE_LENGTH) this.end();
  }

  /** Hands over a line that may have gone on. */
  end(): void {
    this.#onLine(this.#start);
    this.#start = '';
  }
}
