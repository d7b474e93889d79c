import { Recording } from '../../core/layer/recording.ts';
import { ShaderIndex } from '../../core/layer/shader-index.ts';

export const keyOf = (name: string) => Buffer.from(name.padEnd(8)).toString('hex').slice(0, 16);

/** A build whose shaders' keys follow from their names, and whose hashes are given. */
export function indexOf(hashes: Record<string, string>) {
  return new ShaderIndex(
    Object.entries(hashes).map(([name, hash]) => ({
      name,
      hash,
      key: keyOf(name),
      idBound: name.length,
    })),
  );
}

export const event = (name: string, fields = {}) => ({ event: name, at: 1, thread: 1, ...fields });

export function compile(pipeline: number, name: string, constants: number[] = [], fields = {}) {
  const constantIds = constants.map((_, id) => id);
  return event('compile', { pipeline, shader: keyOf(name), constantIds, constants, ...fields });
}

export const compiled = (pipeline: number, result = 0, ms = 20) =>
  event('compiled', { pipeline, result, ms });

/** A shader that compiles and is dispatched. */
export const ran = (pipeline: number, name: string, fields = {}) => [
  compile(pipeline, name, [], fields),
  compiled(pipeline),
  event('dispatch', { pipeline }),
];

export function textOf(events: object[]) {
  const all = [event('start', { format: 1 }), ...events];
  return all.map((each) => `${JSON.stringify(each)}\n`).join('');
}

export function recordingOf(events: object[]) {
  const recording = new Recording();
  recording.push(textOf(events));
  return recording;
}
