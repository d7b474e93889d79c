import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { InputError } from '../../core/errors.ts';
import { makeTemporaryFolder } from '../../filesystem/temporary-folders.ts';
import { type CheckoutGit, explainGitError, GitError } from './git.ts';
import { isUrl, repositoryName, withoutCredentials } from './repository-names.ts';

export interface LocalRepository {
  name: string;
  /** Its folder or URL, for messages. */
  location: string;
  /** Runs at the top of the working tree, or in the repository itself when that is bare. */
  git: CheckoutGit;
  hasWorkingTree: boolean;
}

/** Opens what `--repo` names, or else the checkout that `git` runs in. */
export async function openRepository(
  git: CheckoutGit,
  repo: string | undefined,
  dataFolder: string,
): Promise<LocalRepository> {
  if (repo === undefined) return openFolder(git);
  const folder = resolve(git.folder, repo);
  if (!existsSync(folder)) {
    if (isUrl(repo)) return openUrl(git, repo, join(dataFolder, 'clones'));
    throw new InputError(`${folder} is not a git repository: there is no such folder.`);
  }
  const repository = await openFolder(git.in(folder));
  // Say, an unpacked archive that happens to lie inside the checkout of something else.
  const subfolder = await git.in(folder).text(['rev-parse', '--show-prefix']);
  if (subfolder !== '' && (await git.in(folder).text(['ls-files'])) === '') {
    throw new InputError(
      `${folder} is not a git repository, and ${repository.location} tracks nothing in it.`,
    );
  }
  return repository;
}

async function openFolder(git: CheckoutGit): Promise<LocalRepository> {
  const gitFolder = await git.text(['rev-parse', '--absolute-git-dir']).catch((error: unknown) => {
    if (error instanceof GitError && error.message.startsWith('not a git repository')) {
      throw new InputError(`${git.folder} is not a git repository. Name one with --repo.`);
    }
    return explainGitError(`Cannot open ${git.folder} as a git repository`)(error);
  });
  if ((await git.text(['rev-parse', '--show-object-format'])) === 'sha256') {
    throw new InputError(`${git.folder} uses SHA-256 object ids, and vklab reads only SHA-1.`);
  }
  const top = await git.find(['rev-parse', '--show-toplevel']);
  const origin = await git.find(['config', '--get', 'remote.origin.url']);
  const location = top ?? gitFolder;
  return {
    name: repositoryName(origin ?? location),
    location,
    git: git.in(location),
    hasWorkingTree: top !== null,
  };
}

/** Keeps a bare clone, so that the next run fetches only what is new. */
async function openUrl(git: CheckoutGit, url: string, clones: string): Promise<LocalRepository> {
  const location = withoutCredentials(url);
  const folder = join(clones, createHash('sha256').update(url).digest('hex').slice(0, 16));
  // Named outright, since git can be set to distrust a bare repository that it only finds.
  const clone = git.in(folder).with({ GIT_DIR: folder });
  const refs = ['+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*'];
  const fetching = existsSync(folder)
    ? clone.text(['fetch', '--quiet', '--prune', 'origin', ...refs])
    : cloneWhole(git, url, folder, clones);
  await fetching.catch(explainGitError(`Cannot fetch ${location}`));
  return { name: repositoryName(url), location, git: clone, hasWorkingTree: false };
}

async function cloneWhole(
  git: CheckoutGit,
  url: string,
  folder: string,
  clones: string,
): Promise<void> {
  await mkdir(clones, { recursive: true });
  const partial = await makeTemporaryFolder('clone', clones);
  try {
    await git.text(['clone', '--quiet', '--bare', '--', url, partial]);
    await rename(partial, folder);
  } catch (error) {
    // Another run may have finished the same clone meanwhile.
    if (!existsSync(folder)) throw error;
  } finally {
    await rm(partial, { recursive: true, force: true });
  }
}
