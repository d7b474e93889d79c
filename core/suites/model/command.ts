import type { ModelSettings } from './matrix.ts';
import { PROMPTS } from './policy.ts';

// The command lines of llama.cpp's tools, which share one parser.

/** A model and the devices that it is put on, which are none for the CPU. */
export interface ModelPlacement {
  file: string;
  devices: string[];
  settings: ModelSettings;
}

export const LIST_DEVICES = ['--list-devices'];

const GENERATED_TOKENS = 8;
const MAX_PROMPT_CHARACTERS = 4096;

/** The CPU's logits take two bytes for each word of the vocabulary at each of these tokens. */
const MAX_WINDOW = 1024;

const SENTENCES = [
  'The river rises in the hills and runs south through three towns before it meets the sea.',
  'In spring the water is high, and the ferry does not cross.',
  'A bridge of stone was built in 1874, and it still carries the road.',
  'Most of the people who live there grow apples, keep bees or mend boats.',
  'Why did the mill close? Nobody remembers, though the wheel still turns.',
  'On market days a train brings visitors, who leave before dark.',
  'The school has two rooms, one teacher and a very old map of the world.',
];

/** Plain words for a model to read. Each round has the sentences in another order. */
function prose(characters: number, start = 0): string {
  let text = '';
  for (let place = start; text.length < characters; place++) {
    const stride = 1 + (Math.floor(place / SENTENCES.length) % (SENTENCES.length - 1));
    text += `${SENTENCES[(place * stride) % SENTENCES.length]} `;
  }
  return text.slice(0, characters).trimEnd();
}

/** `llama-perplexity` wants two windows of tokens, and no tokenizer takes 8 letters at a time. */
export const CORPUS = prose(2 * MAX_WINDOW * 8);

export const windowOf = ({ ctx }: ModelSettings): number => Math.min(Number(ctx), MAX_WINDOW);

/** llama.cpp can't quantise the V cache without flash attention, so there only K takes the type. */
function shared({ file, devices, settings }: ModelPlacement): string[] {
  const { ngl, fa, nkvo, kv, ctx, batch, ubatch } = settings;
  return [
    ...['-m', file, '-dev', devices.join() || 'none'],
    ...['-ngl', devices.length === 0 ? '0' : ngl.replace('all', '999')],
    ...(devices.length > 1 ? ['-sm', 'layer', '-ts', devices.map(() => 1).join()] : []),
    ...['-fa', fa === '1' ? 'on' : 'off', '-ctk', kv, '-ctv', fa === '1' ? kv : 'f16'],
    ...(nkvo === '1' ? ['-nkvo'] : []),
    ...['-c', ctx, '-b', batch, '-ub', ubatch],
    // Fitting would move layers to the CPU in silence. Only this level says where they went.
    ...['--fit', 'off', '--no-warmup', '-lv', '4'],
  ];
}

/** A token is at least a character, so this much of the context is never overrun. */
function promptOf({ ctx }: ModelSettings, number = 0): string {
  return prose(Math.min(Number(ctx) / 2, MAX_PROMPT_CHARACTERS) / 2 ** number, number);
}

export function completionArguments(placement: ModelPlacement): string[] {
  return [
    ...shared(placement),
    ...['-n', String(GENERATED_TOKENS), '--ignore-eos', '--temp', '0', '-no-cnv'],
    ...['--no-display-prompt', '-p', promptOf(placement.settings)],
  ];
}

/** The CPU writes its logits to that file, and a GPU is compared with them. */
export function perplexityArguments(
  placement: ModelPlacement,
  files: { corpus: string; logits: string },
): string[] {
  const window = windowOf(placement.settings);
  // A batch that is longer than the window would be taken for several sequences.
  const batch = String(Math.min(Number(placement.settings.batch), window));
  const settings = { ...placement.settings, ctx: String(window), batch };
  return [
    ...shared({ ...placement, settings }),
    ...['--chunks', '1', '--kl-divergence-base', files.logits],
    ...(placement.devices.length === 0 ? ['-f', files.corpus] : ['--kl-divergence']),
  ];
}

/** Each program in a sandbox has a network of its own, but they can share a socket's file. */
export function serverArguments(placement: ModelPlacement, os: string, number: number): string[] {
  // It is in the server's working folder, as a socket's whole path may be only 104 bytes long.
  const address = os === 'win32' ? ['127.0.0.1', '--port', '0'] : [`${number}.sock`];
  return [...shared(placement), '-np', '1', '--cache-ram', '0', '--host', ...address];
}

/** Each is computed anew, so the answer to one prompt should never change. */
export function requestBodies(settings: ModelSettings, requests: number): string[] {
  return Array.from({ length: requests }, (_, number) =>
    JSON.stringify({
      prompt: promptOf(settings, number % PROMPTS),
      n_predict: GENERATED_TOKENS,
      n_probs: 4,
      temperature: 0,
      ignore_eos: true,
      cache_prompt: false,
      response_fields: ['completion_probabilities'],
    }),
  );
}

/** For curl, in the server's working folder. `address` is where the server says that it listens. */
export function requestArguments(address: string, body: string): string[] {
  const where = address.startsWith('unix://')
    ? ['--unix-socket', address.replace('unix://', ''), 'http://localhost/completion']
    : [`${address}/completion`];
  return ['--disable', '--silent', '--show-error', '--noproxy', '*', '--data-raw', body, ...where];
}
