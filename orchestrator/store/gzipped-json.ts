import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';

/** As gzipped JSON. */
export async function pack(value: unknown): Promise<Uint8Array<ArrayBuffer>> {
  return new Uint8Array(await promisify(gzip)(JSON.stringify(value)));
}

export async function unpack<T>(content: Uint8Array): Promise<T> {
  return JSON.parse((await promisify(gunzip)(content)).toString());
}
