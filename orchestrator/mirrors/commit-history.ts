import { InputError, LabError } from '../../core/errors.ts';
import type { CommitNode } from '../../core/history/bisection/commit-graph.ts';
import type { MirrorGit } from './git.ts';
import type { MirrorPersistence } from './persistence.ts';

/** The first fetch of llama.cpp is some hundred megabytes. */
const FETCH_TIMEOUT_MS = 30 * 60_000;

/** Gives up on a server that has all but stopped sending. */
const STALL = ['-c', 'http.lowSpeedLimit=1', '-c', 'http.lowSpeedTime=120'];

const MAX_TEXT_LENGTH = 256;

/** No path starts with a slash, so that marks a commit among the files of the one before. */
const LOG_FORMAT = ['-z', '--format=/%H %T %P%n%an%n%s'];

const pinOf = (sha: string): string => `refs/commits/${sha}`;

export interface GitRemote {
  url: string;
  /** The value of the header. It reaches git in its environment, so no process list shows it. */
  authorization?: string;
  signal: AbortSignal;
}

/** The commits of a mirror. It knows them by full hex ids, never by a name that a user chose. */
export class CommitHistory {
  readonly #git: MirrorGit;
  readonly #persistence: MirrorPersistence;

  constructor(git: MirrorGit, persistence: MirrorPersistence) {
    this.#git = git;
    this.#persistence = persistence;
  }

  /** The tip of each of the remote's branches. */
  async branches(remote: GitRemote): Promise<Map<string, string>> {
    const listing = await this.#contact(remote, ['ls-remote', '--heads', remote.url]);
    const found = listing.matchAll(/^([0-9a-f]{40})\trefs\/heads\/([^\n]+)/gm);
    return new Map([...found].map(([, sha = '', name = '']) => [name, sha]));
  }

  /** The branch that the remote's HEAD names, or null when it has none. */
  async defaultBranch(remote: GitRemote): Promise<string | null> {
    const listing = await this.#contact(remote, ['ls-remote', '--symref', remote.url, 'HEAD']);
    return /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing)?.[1] ?? null;
  }

  /** `strict` refuses malformed objects. The old history of a sound project may hold some. */
  async fetch(remote: GitRemote, sha: string, { strict }: { strict: boolean }): Promise<void> {
    if (await this.#ask(['rev-parse', '--quiet', '--verify', pinOf(sha)])) return;
    const settings = ['-c', `fetch.fsckObjects=${strict}`, '-c', 'gc.autoDetach=false'];
    const flags = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules'];
    await this.#contact(remote, [...settings, 'fetch', ...flags, remote.url, sha]);
    await this.pin(sha);
  }

  /** The full id of the one commit in here whose id starts with these hex digits, or null. */
  find(digits: string): Promise<string | null> {
    return this.#ask(['rev-parse', '--quiet', '--verify', `${digits}^{commit}`]);
  }

  /** Keeps an uploaded commit, and its history, from git's garbage collection. */
  async pin(sha: string): Promise<void> {
    await this.#persistence.pin(pinOf(sha));
  }

  /** The latest commits that were fetched or pinned. */
  async latest(count: number): Promise<string[]> {
    const flags = ['--sort=-committerdate', `--count=${count}`, '--format=%(objectname)'];
    const { stdout } = await this.#git('git', ['for-each-ref', ...flags, 'refs/commits']);
    return stdout.split('\n').filter(Boolean);
  }

  /** A commit counts as its own ancestor. */
  async isAncestor(ancestor: string, sha: string): Promise<boolean> {
    return (await this.#ask(['merge-base', '--is-ancestor', ancestor, sha])) !== null;
  }

  async describe(sha: string): Promise<CommitNode> {
    const [commit] = await this.#log(['--no-walk'], [sha]);
    if (!commit) throw new LabError(`git could not describe commit ${sha}.`);
    return commit;
  }

  async countBetween(from: string, to: string): Promise<number> {
    return Number((await this.#git('git', ['rev-list', '--count', to, `^${from}`, '--'])).stdout);
  }

  /** The newest of the commits that `to` has and `from` lacks. */
  latestBetween(from: string, to: string, count: number): Promise<CommitNode[]> {
    return this.#log([`--max-count=${count}`], [to, `^${from}`]);
  }

  /**
   * The commits that `to` has and `from` lacks, each after its parents. Before them stand `from` and
   * the other commits that they grew from, as roots.
   */
  async between(from: string, to: string): Promise<CommitNode[]> {
    const files = ['--name-only', '--no-renames', '--diff-merges=first-parent'];
    const commits = await this.#log(['--topo-order', '--reverse', ...files], [to, `^${from}`]);
    const inside = new Set(commits.map(({ id }) => id));
    const outside = commits.flatMap(({ parents }) => parents).filter((id) => !inside.has(id));
    const roots = await this.#log(['--no-walk'], [from, ...outside]);
    return [...roots.map((root) => ({ ...root, parents: [] })), ...commits];
  }

  async treeOf(sha: string): Promise<string> {
    const { stdout } = await this.#git('git', ['rev-parse', '--verify', `${sha}^{tree}`]);
    return stdout;
  }

  parentOf(sha: string): Promise<string | null> {
    return this.#ask(['rev-parse', '--quiet', '--verify', `${sha}^`]);
  }

  /** Null when the two share no history. */
  mergeBase(base: string, head: string): Promise<string | null> {
    return this.#ask(['merge-base', base, head]);
  }

  /** The same, and also null when the mirror no longer has `base`. */
  async mergeBaseIfKnown(base: string, head: string): Promise<string | null> {
    return (await this.find(base)) && this.mergeBase(base, head);
  }

  /** The tree of the merge, or null when there is a conflict. */
  merge(base: string, head: string): Promise<string | null> {
    return this.#ask(['merge-tree', '--write-tree', '--no-messages', base, head]);
  }

  /** The changed lines of one file. The path is only ever a path, whatever it holds. */
  async diff(from: string, to: string, path: string): Promise<string> {
    const args = ['--literal-pathspecs', 'diff-tree', '--unified=0', from, to, '--', path];
    return (await this.#git('git', args)).stdout;
  }

  async #log(flags: string[], revisions: string[]): Promise<CommitNode[]> {
    const input = `${revisions.join('\n')}\n`;
    const { stdout } = await this.#git('git', ['log', ...LOG_FORMAT, ...flags, '--stdin'], {
      input,
    });
    return readLog(stdout);
  }

  /** For the commands whose exit code 1 means "no". */
  async #ask(args: string[]): Promise<string | null> {
    const { exitCode, stdout, stderr } = await this.#git('git', args, { reject: false });
    if (exitCode === 0) return stdout;
    if (exitCode === 1) return null;
    throw new LabError(`git ${args[0]} failed (2.38 or later is needed): ${stderr.slice(0, 500)}`);
  }

  async #contact({ url, authorization, signal }: GitRemote, args: string[]): Promise<string> {
    const { failed, stdout, stderr } = await this.#git('git', [...STALL, ...args], {
      env: {
        GIT_TERMINAL_PROMPT: '0',
        GIT_CONFIG_COUNT: authorization ? '1' : '0',
        GIT_CONFIG_KEY_0: `http.${url}.extraHeader`,
        GIT_CONFIG_VALUE_0: `Authorization: ${authorization}`,
      },
      timeout: FETCH_TIMEOUT_MS,
      cancelSignal: signal,
      reject: false,
    });
    if (!failed) return stdout;
    const reason = stderr.slice(0, 500);
    if (/fsck error/.test(stderr)) throw new InputError(`git refuses the commit: ${reason}`);
    throw new LabError(`git could not read ${url}: ${reason}`);
  }
}

/** Reads what `git log` prints in `LOG_FORMAT`, with or without the names of files. */
function readLog(output: string): CommitNode[] {
  const commits: CommitNode[] = [];
  for (const entry of output.split('\0')) {
    if (entry.startsWith('/')) commits.push(readCommit(entry.slice(1)));
    else if (entry !== '') commits.at(-1)?.files.push(entry.replace(/^\n/, ''));
  }
  return commits;
}

function readCommit(entry: string): CommitNode {
  const [ids = '', author = '', subject = ''] = entry.split('\n');
  const [id = '', tree = '', ...parents] = ids.trim().split(' ');
  return {
    id,
    tree,
    parents,
    subject: subject.slice(0, MAX_TEXT_LENGTH),
    author: author.slice(0, MAX_TEXT_LENGTH),
    files: [],
  };
}
