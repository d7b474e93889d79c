import { existsSync, openAsBlob } from 'node:fs';
import { cp, rename } from 'node:fs/promises';
import { join } from 'node:path';
import type { Logger } from 'pino';
import type { Host } from '../../../core/devices/device.ts';
import { platformOf } from '../../../core/devices/platform.ts';
import { InputError, LabError, messageOf } from '../../../core/errors.ts';
import { ARCHIVE_TYPE } from '../../../core/protocol/build.ts';
import { keepRecent } from '../../cache/lru-folders.ts';
import { BadArchive, pack, unpack, withStaging } from '../../cache/tar-archive.ts';
import { type AgentConnection, callPatiently, RefusedCall } from '../../lease/connection.ts';
import { type Invitation, savedToken } from '../../lease/credentials.ts';
import { executableName } from '../../platforms/program-paths.ts';
import type { NativeParts } from '../../toolchains/build-probe-and-layer.ts';
import { foreignKindOf } from './executable-format.ts';

export interface NativePartsRequest extends Invitation {
  /** The agent's own. It holds its credential, and keeps what is fetched. */
  folder: string;
  host: Host;
  version: string;
  logger: Logger;
  signal: AbortSignal;
}

const KEPT_VERSIONS = 2;

/**
 * The probe and the layer for a host that nothing here can compile them for, as a builder of the
 * lab made them. It needs only a join token, and fetches them again only when they have changed.
 */
export async function nativePartsFromLab(fetching: NativePartsRequest): Promise<NativeParts> {
  const { url, joinToken, folder, version, logger } = fetching;
  const tokens = [await savedToken(folder, fetching), joinToken].flatMap((token) => token || []);
  for (const token of tokens) {
    try {
      return await fetchParts({ url, token, version, logger }, fetching);
    } catch (error) {
      if (!(error instanceof RefusedCall) || ![401, 403].includes(error.status)) throw error;
    }
  }
  throw new InputError(`Set VKLAB_JOIN_TOKEN to a join token of the lab at ${url}.`);
}

async function fetchParts(
  connection: AgentConnection,
  { folder, host, logger, signal }: NativePartsRequest,
): Promise<NativeParts> {
  const platform = platformOf(host);
  const { archive, builder } = await callPatiently(connection, 'GET /api/native/:platform', {
    platform,
    query: { libc: host.libc ?? undefined },
    signal,
  });
  const place = join(folder, 'from-lab', platform, archive.sha256.slice(0, 16));
  const probe = join('parts', 'probe', executableName('vklab-probe', platform));
  await keepRecent(place, KEPT_VERSIONS);
  if (!existsSync(join(place, probe))) {
    logger.info({ platform, builder }, 'fetching the probe and the layer');
    await withStaging(place, async (staging) => {
      const file = join(staging, 'archive');
      const call = { platform, sha256: archive.sha256, saveTo: file, signal };
      await callPatiently(connection, 'GET /api/native/:platform/:sha256', call);
      await unpack(file, archive.sha256, join(staging, 'parts'));
      const foreign = await foreignKindOf(join(staging, probe), platform);
      if (foreign) throw new BadArchive(`it holds ${foreign}`);
      await rename(join(staging, 'parts'), join(place, 'parts'));
    }).catch((error: unknown) => {
      if (!(error instanceof BadArchive)) throw error;
      const advice = `Start the builder ${builder} again, and it sends a new one.`;
      throw new LabError(`The lab's probe for ${platform} is bad: ${error.message}. ${advice}`);
    });
  }
  const layer = join(place, 'parts', 'layer');
  const none = { problem: `the builder ${builder} could not build it for ${platform}` };
  return { probe: join(place, probe), layer: existsSync(layer) ? { folder: layer } : none };
}

interface Sending {
  connection: AgentConnection;
  folder: string;
  signal: AbortSignal;
}

/** Sends the lab a builder's probes and layers: once after each start, and when the lab has none. */
export class NativeSender {
  readonly #parts: Map<string, NativeParts>;
  readonly #sending: Sending;
  readonly #sent = new Set<string>();

  /** The parts are by platform. */
  constructor(parts: Map<string, NativeParts>, sending: Sending) {
    this.#parts = parts;
    this.#sending = sending;
  }

  /** `held` are the platforms whose parts the lab has from this agent. */
  async sendBeyond(held: string[]): Promise<void> {
    const { connection, signal } = this.#sending;
    for (const [platform, parts] of this.#parts) {
      if (this.#sent.has(platform) && held.includes(platform)) continue;
      await this.#send(platform, parts).catch((error: unknown) => {
        signal.throwIfAborted();
        connection.logger.warn({ platform, reason: messageOf(error) }, 'cannot share the probe');
      });
    }
  }

  async #send(platform: string, { probe, layer }: NativeParts): Promise<void> {
    const { connection, folder, signal } = this.#sending;
    await withStaging(join(folder, 'transfers'), async (staging) => {
      const [parts, file] = [join(staging, 'parts'), join(staging, 'archive')];
      const copying = { recursive: true, dereference: true };
      await cp(probe, join(parts, 'probe', executableName('vklab-probe', platform)), copying);
      if ('folder' in layer) await cp(layer.folder, join(parts, 'layer'), copying);
      const query = { sha256: await pack(parts, file) };
      const body = await openAsBlob(file, { type: ARCHIVE_TYPE });
      await callPatiently(connection, 'PUT /api/native/:platform', {
        platform,
        query,
        body,
        signal,
      });
    });
    this.#sent.add(platform);
    connection.logger.info({ platform }, 'shared the probe and the layer');
  }
}
