import { randomBytes } from 'node:crypto';

/** ASCII's record separator. */
const START = '\x1e';
const MAX_LENGTH = 80;

/**
 * Messages from a remote script to the agent, mixed into a program's output. Each starts with a
 * random mark that the program can't know, and is short enough for one atomic write.
 */
export class ControlMessages {
  readonly #mark = `${START}${randomBytes(8).toString('hex')} `;

  /** Defines the shell function `say`. */
  get definition(): string {
    return `say() { echo "${this.#mark}$*"; }`;
  }

  /** Splits one stream into messages and the text around them, in their order. */
  reader(
    onMessage: (message: string) => void,
    onText: (text: string) => void,
  ): (chunk: string) => void {
    const pattern = new RegExp(`${this.#mark}(.*)\\r?\\n`);
    let held = '';
    return (chunk) => {
      const text = held + chunk;
      const start = text.lastIndexOf(START);
      const mayGoOn = start >= 0 && text.length - start < MAX_LENGTH && !text.includes('\n', start);
      held = mayGoOn ? text.slice(start) : '';
      const parts = text.slice(0, text.length - held.length).split(pattern);
      for (const [index, part] of parts.entries()) {
        if (index % 2 === 1) onMessage(part);
        else if (part) onText(part);
      }
    };
  }
}
