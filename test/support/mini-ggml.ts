import { cp, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { vi } from 'vitest';

const FIXTURE = fileURLToPath(new URL('../fixtures/mini-ggml', import.meta.url));

export const SCALE_SHADER = 'src/ggml-vulkan/vulkan-shaders/scale.comp';
export const BACKEND_SOURCE = 'src/ggml-vulkan/ggml-vulkan.cpp';

/** The ops are ADD (which has the unsupported case), SCALE, ROLL and ARANGE. */
export const MINI_CASES = { total: 20, passed: 19, unsupported: 1, scale: 6 };

/** New contents by path: text, a function of the old text, or null to delete the file. */
export type Edits = Record<string, string | ((text: string) => string) | null>;

export const EDITS = {
  /** Every SCALE case fails, and no other. */
  breakScale: { [SCALE_SHADER]: (text) => text.replace('+ p.y;', '+ p.y + 0.25;') },
  harmless: { [SCALE_SHADER]: (text) => text.replace('A(i) * p.x', 'p.x * A(i)') },
  shaderError: { [SCALE_SHADER]: (text) => text.replace('p.x', 'undeclared_factor') },
  compileError: { [BACKEND_SOURCE]: (text) => `${text}\nint broken = undeclared_name;\n` },
} satisfies Record<string, Edits>;

export type MiniGgml = Awaited<ReturnType<typeof createMiniGgml>>;

/** Makes `folder` a git repository of the tiny ggml, with one commit on `main`. */
export async function createMiniGgml(folder: string) {
  async function git(...args: string[]) {
    const identity = ['-c', 'user.name=vklab', '-c', 'user.email=vklab@example.invalid'];
    const { stdout } = await execa('git', [...identity, '-c', 'commit.gpgsign=false', ...args], {
      cwd: folder,
    });
    return stdout;
  }

  /** Changes the working tree, and commits nothing. */
  async function edit(edits: Edits) {
    for (const [path, change] of Object.entries(edits)) {
      const file = join(folder, path);
      await mkdir(dirname(file), { recursive: true });
      if (change === null) await rm(file);
      else if (typeof change === 'string') await writeFile(file, change);
      else await writeFile(file, change(await readFile(file, 'utf8')));
    }
  }

  /** Commits on the branch that is checked out. */
  async function commit(edits: Edits, message = 'Edit') {
    await edit(edits);
    await git('add', '--all');
    await git('commit', '--quiet', '--message', message);
    return { commit: await git('rev-parse', 'HEAD'), tree: await git('rev-parse', 'HEAD^{tree}') };
  }

  /** Commits on a new branch off `from`, and goes back to the branch that was checked out. */
  async function branch(name: string, edits: Edits, from = 'main') {
    await git('switch', '--quiet', '--create', name, from);
    const made = await commit(edits, name);
    await git('switch', '--quiet', '-');
    return made;
  }

  await cp(FIXTURE, folder, { recursive: true });
  await git('init', '--quiet', '--initial-branch=main');
  const first = await commit({}, 'Add a tiny ggml');
  return { folder, first, git, edit, commit, branch };
}

/** Holds every process that is about to compute a case, when `env` is among its variables. */
export function miniGgmlGate(folder: string) {
  const path = join(folder, 'gate');
  const held = async () => {
    const text = await readFile(`${path}.reached`, 'utf8').catch(() => '');
    return text.split('\n').filter(Boolean).map(Number);
  };
  return {
    env: { MINI_GGML_GATE: path },
    /** Waits until that many processes have come to the gate, and gives their ids. */
    async reached(count = 1) {
      await vi.waitUntil(async () => (await held()).length >= count, { timeout: 110_000 });
      return held();
    },
    open: () => writeFile(path, ''),
  };
}
