import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { LabError } from '../../core/errors.ts';
import { findDistribution } from '../setup/distribution.ts';
import { downloadPrivately, extractSource } from '../setup/private-apt.ts';
import { findProgram, Interrupted, tryProgram } from '../setup/run-program.ts';
import type { Machine } from '../setup/this-machine.ts';
import { withoutRepository } from '../source/git.ts';

const UPSTREAM = { url: 'https://github.com/ggml-org/ggml', tag: 'v1.1.1' };

/** The oldest release whose test program vklab reads. */
const OLDEST_RELEASE = '0.17.0';

/** Puts a release of ggml in `folder`, and returns its name. */
export async function fetchGgml(
  folder: string,
  scratch: string,
  machine: Machine,
): Promise<string> {
  const { env } = machine;
  const useApt = !env.VKLAB_SAMPLE_URL && !env.VKLAB_SAMPLE_TAG && findProgram(['apt-get'], env);
  const packaged = useApt ? await findSourcePackage(scratch, machine) : null;
  if (!packaged) return cloneTag(folder, machine);
  await extractSource(packaged.archive, folder, machine);
  return packaged.version;
}

interface SourcePackage {
  /** Upstream's own archive, without the distribution's patches. */
  archive: string;
  version: string;
}

async function findSourcePackage(scratch: string, machine: Machine): Promise<SourcePackage | null> {
  const reportAndSkip = (error: unknown): null => {
    if (!(error instanceof LabError) || error instanceof Interrupted) throw error;
    machine.say(error.message);
    return null;
  };
  const distribution = await findDistribution(machine).catch(reportAndSkip);
  if (!distribution) return null;
  for (const suite of distribution.sourceSuites) {
    machine.say(`Getting ggml's source package from ${suite}`);
    const found = await downloadPrivately(
      { distribution, suite, what: 'source', names: ['ggml'] },
      scratch,
      machine,
    )
      .then((files) => pickArchive(files, machine))
      .catch(reportAndSkip);
    if (found) return found;
  }
  return null;
}

async function pickArchive(files: string[], { env }: Machine): Promise<SourcePackage> {
  for (const archive of files) {
    const version = /^ggml_(.+)\.orig\.tar\.\w+$/.exec(basename(archive))?.[1];
    if (!version) continue;
    const comparison = ['--compare-versions', version, 'ge', OLDEST_RELEASE];
    if ((await tryProgram('dpkg', comparison, { env })).ok) return { archive, version };
  }
  throw new LabError(`That package holds no ggml ${OLDEST_RELEASE} or later.`);
}

async function cloneTag(folder: string, { env, say }: Machine): Promise<string> {
  const url = env.VKLAB_SAMPLE_URL || UPSTREAM.url;
  const tag = env.VKLAB_SAMPLE_TAG || UPSTREAM.tag;
  say(`Cloning ggml ${tag} from ${url}`);
  // The user's settings stay in force for their proxy, but must not touch the files.
  const untouched = ['--config=core.autocrlf=false', '--config=core.hooksPath=/dev/null'];
  const clone = ['clone', '--quiet', '--depth=1', `--branch=${tag}`, ...untouched];
  const { ok, complaint } = await tryProgram('git', [...clone, '--', url, folder], {
    env: { ...withoutRepository(env), GIT_TERMINAL_PROMPT: '0' },
  });
  if (!ok) throw new LabError(`Could not clone ggml ${tag} from ${url}:\n${complaint}`);
  await rm(join(folder, '.git'), { recursive: true });
  return tag;
}
