import { randomBytes } from 'node:crypto';

/** ASCII's record separator. */
const START = '\x1e';
const MAX_LENGTH = 80;

/**
 * What a remote script says to the agent in the midst of a program's output. Each word has a mark
 * that the program can't know, and is short enough to be written whole.
 */
export class ControlMessages {
  readonly #mark = `${START}${randomBytes(8).toString('hex')} `;

  /** Defines the shell function `say`. */
  get definition(): string {
    return `say() { echo "${this.#mark}$*"; }`;
  }

  /** Parts one stream into words and the text around them, in their order. */
  reader(onWord: (word: string) => void, onText: (text: string) => void): (chunk: string) => void {
    const pattern = new RegExp(`${this.#mark}(.*)\\r?\\n`);
    let held = '';
    return (chunk) => {
      const text = held + chunk;
      const start = text.lastIndexOf(START);
      const mayGoOn = start >= 0 && text.length - start < MAX_LENGTH && !text.includes('\n', start);
      held = mayGoOn ? text.slice(start) : '';
      const parts = text.slice(0, text.length - held.length).split(pattern);
      for (const [index, part] of parts.entries()) {
        if (index % 2 === 1) onWord(part);
        else if (part) onText(part);
      }
    };
  }
}
