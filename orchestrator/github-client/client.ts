import { App, Octokit } from 'octokit';
import { REQUEST_TIMEOUT_MS } from '../../core/github/rate-limits.ts';
import type { GitRemote } from '../mirrors/commit-history.ts';
import type { Database } from '../store/database.ts';
import type { GithubRepository, Prisma } from '../store/generated/client.ts';
import { withBackoff } from './backoff.ts';
import type { AppCredentials, GithubSettings } from './settings.ts';

const API_VERSION = '2022-11-28';

interface Parts {
  db: Database;
  now: () => number;
}

/** One repository, as the App's installation may use it. */
export interface RepositoryClient {
  name: string;
  defaultBranch: string;
  rest: Octokit['rest'];
  paginate: Octokit['paginate'];
  /** The parameters that name it in a request. */
  where: { owner: string; repo: string };
  remote: () => Promise<GitRemote>;
}

/** Makes the lab's requests to GitHub. Nothing is sent until the lab has an App. */
export class GithubClient {
  readonly settings: GithubSettings;
  readonly now: () => number;
  /** When this process next asks for a poll. The first is due at once, for what downtime missed. */
  nextPollAt = 0;
  /** The repositories that this process has logged as not served. */
  readonly warnedOf = new Set<string>();
  readonly #db: Database;
  readonly #stopping = new AbortController();
  readonly #Octokit: typeof Octokit;
  #app: { id: number; app: App } | null = null;

  constructor(settings: GithubSettings, { db, now }: Parts) {
    this.settings = settings;
    this.now = now;
    this.#db = db;
    this.#Octokit = Octokit.defaults({
      baseUrl: settings.apiUrl,
      userAgent: 'vklab',
      // A repeated POST would make a second check, and the pace must outlive this process.
      retry: { enabled: false },
      throttle: { enabled: false },
      request: { fetch: this.#fetch },
    });
  }

  readonly #fetch: typeof fetch = (url, init) => {
    const headers = { ...init?.headers, 'x-github-api-version': API_VERSION };
    const signals = [this.#stopping.signal, AbortSignal.timeout(REQUEST_TIMEOUT_MS)];
    return fetch(url, { ...init, headers, signal: AbortSignal.any(signals) });
  };

  async credentials(): Promise<AppCredentials | null> {
    const { credentials } = this.settings;
    return credentials ?? this.#db.githubApp.findFirst({ orderBy: { createdAt: 'desc' } });
  }

  /** The repositories that the lab works for and gives rights in: those that an admin named. */
  get served(): Prisma.GithubRepositoryWhereInput {
    const listed = { listedAs: { in: this.settings.repositories } };
    return { installed: true, OR: [{ allowed: true }, listed] };
  }

  async servedNames(): Promise<string[]> {
    const rows = await this.#db.githubRepository.findMany({ where: this.served });
    return rows.map(({ name }) => name);
  }

  /** An entry of the settings stands for the first repository that had the name, and for no later one. */
  isNewlyListed(name: string, known: GithubRepository[]): boolean {
    const entry = name.toLowerCase();
    return this.settings.repositories.includes(entry) && !known.some((it) => it.listedAs === entry);
  }

  anonymous(): Octokit {
    return new this.#Octokit();
  }

  /** It is kept, since it holds the installations' tokens for their hour. */
  async app(): Promise<App> {
    const credentials = await this.credentials();
    if (!credentials) throw new Error('The lab has no GitHub App.');
    const { id, privateKey } = credentials;
    if (this.#app?.id !== id) {
      this.#app = { id, app: new App({ appId: id, privateKey, Octokit: this.#Octokit }) };
    }
    return this.#app.app;
  }

  async installation(id: bigint): Promise<Octokit> {
    const octokit = await (await this.app()).getInstallationOctokit(Number(id));
    octokit.hook.wrap('request', (send, options) =>
      withBackoff(this.#db, id, this.now, async () => send(options)),
    );
    return octokit;
  }

  async repositoryClient(repository: GithubRepository): Promise<RepositoryClient> {
    const { name, githubId, defaultBranch, installationId } = repository;
    const [owner = '', repo = ''] = name.split('/');
    const octokit = await this.installation(installationId);
    const remote = async (): Promise<GitRemote> => {
      const only = githubId ? { repositoryIds: [Number(githubId)] } : { repositoryNames: [repo] };
      const narrowed = { ...only, permissions: { contents: 'read' } };
      const { token } = (await withBackoff(this.#db, installationId, this.now, () =>
        octokit.auth({ type: 'installation', ...narrowed }),
      )) as { token: string };
      return {
        url: `${this.settings.webUrl}/${name}.git`,
        authorization: `Basic ${btoa(`x-access-token:${token}`)}`,
        signal: this.#stopping.signal,
      };
    };
    const { rest, paginate } = octokit;
    return { name, defaultBranch, rest, paginate, where: { owner, repo }, remote };
  }

  close(): void {
    this.#stopping.abort();
  }
}
