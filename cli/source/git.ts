import { execa } from 'execa';
import { InputError } from '../../core/errors.ts';

/** A git hook that calls vklab sets these, and they would point git at another repository. */
const LOCATING = /^GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|PREFIX|\w*OBJECT_DIRECTOR\w+)$/;

const UNATTENDED = {
  LC_ALL: 'C',
  GIT_OPTIONAL_LOCKS: '0',
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
  // ssh then asks `false` where it would have asked the terminal.
  SSH_ASKPASS: 'false',
  SSH_ASKPASS_REQUIRE: 'force',
};

/** With the user's own settings, these could write into the checkout, run hooks or hide files. */
const SETTINGS = [
  'core.fsmonitor=false',
  'core.hooksPath=/dev/null',
  'core.splitIndex=false',
  'core.safecrlf=false',
  'index.sparse=false',
  'gc.auto=0',
  'pack.packSizeLimit=0',
  'maintenance.auto=false',
].flatMap((setting) => ['-c', setting]);

/** Git ran and refused. The message is git's own, for the caller to put into context. */
export class GitError extends InputError {}

/** Git in one folder. */
export class CheckoutGit {
  readonly folder: string;
  readonly #signal: AbortSignal;
  readonly #env: NodeJS.ProcessEnv;

  constructor(folder: string, signal: AbortSignal, env: NodeJS.ProcessEnv = {}) {
    this.folder = folder;
    this.#signal = signal;
    this.#env = env;
  }

  in(folder: string): CheckoutGit {
    return new CheckoutGit(folder, this.#signal, this.#env);
  }

  with(env: NodeJS.ProcessEnv): CheckoutGit {
    return new CheckoutGit(this.folder, this.#signal, { ...this.#env, ...env });
  }

  async text(args: string[], input: string | Buffer = ''): Promise<string> {
    const output = await this.bytes(args, input);
    return output.toString().replace(/\n$/, '');
  }

  /** As `text`, for a question to which a failure means "there is none". */
  async find(args: string[]): Promise<string | null> {
    return this.text(args).catch((error: unknown) => {
      if (error instanceof GitError) return null;
      throw error;
    });
  }

  async bytes(args: string[], input: string | Buffer = ''): Promise<Buffer> {
    const result = await execa('git', ['-C', this.folder, ...SETTINGS, ...args], {
      env: { ...withoutRepository(process.env), ...UNATTENDED, ...this.#env },
      extendEnv: false,
      input,
      encoding: 'buffer',
      stripFinalNewline: false,
      cancelSignal: this.#signal,
      reject: false,
    });
    this.#signal.throwIfAborted();
    if (result.code === 'ENOENT') throw new InputError('vklab needs git, which is not on PATH.');
    if (result.failed) throw new GitError(complaint(Buffer.from(result.stderr).toString()));
    return Buffer.from(result.stdout);
  }
}

export function withoutRepository(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !LOCATING.test(name)));
}

/** For `.catch`: puts what was being done before git's own message. */
export function explainGitError(context: string): (error: unknown) => never {
  return (error) => {
    throw error instanceof GitError ? new InputError(`${context}: ${error.message}`) : error;
  };
}

function complaint(stderr: string): string {
  return stderr.replace(/^(fatal|error): /gm, '').trim();
}
