import { createReadStream } from 'node:fs';
import { type Device, isHardware } from '../../core/devices/device.ts';
import { devicesMeant } from '../../core/devices/selector.ts';
import { fileProblemOf, InputError } from '../../core/errors.ts';
import { BannerCollector } from '../../core/ggml/wrapped-banners.ts';
import { LineSplitter } from '../../core/line-splitter.ts';
import { parseTwin } from '../../core/twins/parse.ts';
import { profileOf, profileOfDevice } from '../../core/twins/to-profile.ts';
import { decodeTextStream } from '../../filesystem/text-decoding.ts';

/** `wanted` is a place in the list or a part of a name. Without one there must be only one GPU. */
export function exportDevice(devices: Device[], wanted: string | true): object {
  const listed = devices.map((device, index) => ({ ...device, index }));
  const matches = wanted === true ? preferHardware(devices) : devicesMeant(listed, wanted);
  const [device] = matches;
  if (device && matches.length === 1) return profileOfDevice(device);
  if (devices.length === 0) throw new InputError('There is no device to export.');
  const choices = devices.map(({ name, driver }, index) => `  ${index}  ${name} (${driver.name})`);
  const problem = device ? 'Several devices fit' : `No device is "${wanted}"`;
  throw new InputError([`${problem}. Give --export-twin one of:`, ...choices].join('\n'));
}

function preferHardware(devices: Device[]): Device[] {
  const running = devices.filter(({ compileOnly }) => !compileOnly);
  return running.some(isHardware) ? running.filter(isHardware) : running;
}

export async function exportBanner(file: string): Promise<object> {
  const name = file === '-' ? 'standard input' : file;
  const collector = new BannerCollector();
  const lines = new LineSplitter((line) => collector.push(line));
  try {
    const stream = file === '-' ? process.stdin : createReadStream(file);
    for await (const text of decodeTextStream(stream)) lines.push(text.replaceAll('\r', '\n'));
    lines.end();
  } catch (error) {
    throw new InputError(`Cannot read ${name}: ${fileProblemOf(error)}`);
  }
  const twin = parseTwin(collector.banners.join('\n'), name);
  return profileOf(twin, "Partial: only what ggml's banner shows.");
}
