import { isSoftwareName, readBackend, readBanner, readDescription } from '../ggml/test-output.ts';
import { BannerCollector } from '../ggml/wrapped-banners.ts';
import { detached } from '../line-splitter.ts';

const MAX_DEVICES = 64;
const MAX_NAME_LENGTH = 256;

const MENTIONS_DEVICE = /[Vv]ulkan|Backend |Device description/;
const BACKEND_NAME = /\bVulkan\d{1,2}\b/;

/** The banner before 2024's end, which had no driver at first and no number before that. */
const OLD_BANNER = /(?:\b(Vulkan\d{1,2}): |ggml_vulkan: Using )([^|]{1,256}) \| (?:uma|fp16)/;
/** A last parenthesis with lower-case words, unlike `(RADV NAVI22)` or `(LLVM 15, 256 bits)`. */
const DRIVER_SUFFIX = / \((NVIDIA|NVK|V3DV Mesa|(?!LLVM|RADV)[^()]*[a-z]{3}[^()]*)\)$/;

/** Rows of llama.cpp's and ollama's device and memory tables. */
const ROWS = [
  /\b(Vulkan\d{1,2}) ?: (.{1,256}?) \(\d+ MiB, \d+ MiB free\)/,
  /using device (Vulkan\d{1,2}) \((.{1,256}?)\)(?: \((?:[\da-f:.]+|unknown id)\))? - \d+ MiB/,
  /registered device (Vulkan\d{1,2}) \((.{1,256})\)$/,
  /- (Vulkan\d{1,2}) \(([^|]{1,256})\) {0,80}[|:]/,
  /name=(Vulkan\d{1,2}) description="([^"]{1,256})"/,
];

const IN_USE = /using (?:device )?Vulkan\d|Vulkan\d+ (?:model buffer|total|buffer) size/;

/** The devices that a log names, by their backend names such as `Vulkan0`. */
export class DeviceList {
  readonly #names = new Map<string, string>();
  readonly #banners = new BannerCollector();
  #section: string | null = null;
  #inUse: string | null = null;

  read(piece: string): void {
    const line = this.#banners.push(piece) ?? piece;
    if (!MENTIONS_DEVICE.test(line)) return;
    const banner = readAnyBanner(line);
    const row = banner ?? this.#readRow(line);
    // Tables shorten names, so a row never replaces one.
    if (row && (banner || !this.#names.has(row[0]))) this.#add(...row);
    this.#section = readBackend(line) ?? this.#section;
    if (this.#inUse === null && IN_USE.test(line)) this.#inUse = backendIn(line);
  }

  /** The backend that a line is about: the one it names, else the one under test. */
  backendOf(line: string): string | null {
    return backendIn(line) ?? (this.#section && detached(this.#section));
  }

  /** The first known one of the suspects, else the device in use, else the first GPU. */
  choose(suspects: (string | null)[]): string | null {
    const named = [...suspects, this.#inUse].map((backend) => this.#names.get(backend ?? ''));
    const all = [...this.#names.values()];
    const gpu = all.find((name) => !isSoftwareName(name));
    return named.find((name) => name !== undefined) ?? gpu ?? all[0] ?? null;
  }

  #readRow(line: string): [string, string] | null {
    const description = readDescription(line);
    if (description) return this.#section === 'CPU' ? null : [this.#section ?? '?', description];
    for (const pattern of ROWS) {
      const [, backend, name] = pattern.exec(line) ?? [];
      if (backend && name) return [backend, name];
    }
    return null;
  }

  #add(backend: string, name: string): void {
    if (this.#names.size >= MAX_DEVICES) return;
    this.#names.set(detached(backend), detached(name.slice(0, MAX_NAME_LENGTH).trim()));
  }
}

function backendIn(line: string): string | null {
  return BACKEND_NAME.exec(line)?.[0] ?? null;
}

function readAnyBanner(line: string): [backend: string, name: string] | null {
  const banner = readBanner(line);
  if (banner) return [`Vulkan${banner.index}`, banner.name];
  const [, backend = 'Vulkan0', title] = OLD_BANNER.exec(line) ?? [];
  return title ? [backend, title.replace(DRIVER_SUFFIX, '')] : null;
}
