import type { Logger } from 'pino';
import { LabError, messageOf } from '../../core/errors.ts';
import { type PrivatePostgres, startPrivatePostgres } from './private-postgres.ts';

/**
 * Serves the private cluster until it is stopped, and starts it again at the same URL whenever it
 * dies. `onLost` gets the reason if that fails.
 */
export async function supervisePrivatePostgres(
  home: string,
  log: Logger,
  onLost: (reason: LabError) => void,
): Promise<Pick<PrivatePostgres, 'url' | 'stop'>> {
  let server = await startPrivatePostgres(home);
  const { url } = server;
  let isStopping = false;

  async function restartWhenEnded(): Promise<void> {
    while (true) {
      await server.ended;
      if (isStopping) return;
      log.error('The private PostgreSQL has ended');
      server = await startPrivatePostgres(home, Number(new URL(url).port));
      if (isStopping) return server.stop();
      log.info('The private PostgreSQL serves again');
    }
  }

  const supervising = restartWhenEnded().catch((error: unknown) => {
    onLost(new LabError(`The lab's database ended, and can't start again. ${messageOf(error)}`));
  });
  return {
    url,
    async stop() {
      isStopping = true;
      await Promise.all([server.stop(), supervising]);
    },
  };
}
