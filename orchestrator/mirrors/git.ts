import { execa } from 'execa';

/** The operator's git settings and GIT_ variables must not change what the lab stores or serves. */
export const git = execa({
  extendEnv: false,
  env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', GIT_NO_REPLACE_OBJECTS: '1' },
});

export type MirrorGit = typeof git;

/** Runs programs in a bare repository. */
export function gitIn(folder: string): MirrorGit {
  return git({ cwd: folder, env: { GIT_DIR: '.' } }) as MirrorGit;
}

export const lines = (items: string[]): string => items.map((item) => `${item}\n`).join('');
