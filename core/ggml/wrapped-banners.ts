import { detached } from '../line-splitter.ts';

/** A server's log repeats its banners at every start, but has few different ones. */
const MAX_BANNERS = 256;
const MAX_PIECES = 10;

const START = /ggml_vulkan:\s+\d+\s+=/;

/** All traits, without their spaces. ggml prints the matrix cores last. */
const WHOLE_TRAITS = /^(\|\w+:\w+)*\|matrixcores:(none|[a-z]+_coopmat[_\dmv]*)$/i;

/** Collects a log's banners, each on one line even where a console wrapped it. */
export class BannerCollector {
  readonly #earlier = new Set<string>();
  #latest: string | null = null;
  /** The latest banner's first line, and the lines after it. */
  #pieces: string[] = [];

  /** Gives the banner that this line starts or completes, if it does. */
  push(line: string): string | null {
    if (START.test(line)) {
      if (this.#latest && this.#earlier.size < MAX_BANNERS) this.#earlier.add(this.#latest);
      this.#latest = detached(unquoted(line));
      this.#pieces = [this.#latest];
      return this.#latest;
    }
    if (line === '' || !this.#latest || this.#pieces.length >= MAX_PIECES) return null;
    this.#pieces.push(unquoted(line));
    const whole = unwrap(this.#pieces);
    if (whole) this.#latest = detached(whole);
    return whole;
  }

  get banners(): string[] {
    return this.#latest ? [...this.#earlier, this.#latest] : [];
  }
}

/** What is pasted from a web page brings quotation marks, no-break spaces and backticks. */
function unquoted(line: string): string {
  return line
    .replace(/^[>\s]+/, '')
    .replace(/[\s`]+/g, ' ')
    .trim();
}

/** A line may break at a space or within a word, so the traits are joined without any spaces. */
function unwrap(pieces: string[]): string | null {
  const [title = '', ...fields] = pieces.join(' ').split('|');
  const traits = `|${fields.join('|')}`.replaceAll(' ', '');
  return WHOLE_TRAITS.test(traits) ? title + traits : null;
}
