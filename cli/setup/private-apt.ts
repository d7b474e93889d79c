import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { LabError } from '../../core/errors.ts';
import type { Distribution } from './distribution.ts';
import { runProgram, tryProgram } from './run-program.ts';
import type { Machine } from './this-machine.ts';

export interface AptDownload {
  distribution: Distribution;
  suite: string;
  /** Binary packages alone, with all that they depend on, or a source package. */
  what: keyof typeof REQUESTS;
  names: readonly string[];
}

const REQUESTS = {
  packages: { type: 'deb', index: 'Packages', verb: ['download'] },
  closure: {
    type: 'deb',
    index: 'Packages',
    verb: ['install', '--download-only', '--no-install-recommends', '--yes'],
  },
  source: { type: 'deb-src', index: 'Sources', verb: ['source', '--download-only'] },
};

/** The system's hooks would act on the system's state, and its default release is not here. */
const CLEARED = [
  'APT::Update::Pre-Invoke',
  'APT::Update::Post-Invoke',
  'APT::Update::Post-Invoke-Success',
  'APT::Default-Release',
];

/**
 * Downloads from another suite of the machine's own mirror, and returns the files. apt keeps its
 * state in `scratch`, so this needs no root and leaves the system's lists alone. Its proxy settings
 * and its check of signatures stay in force.
 */
export async function downloadPrivately(
  download: AptDownload,
  scratch: string,
  { env }: Machine,
): Promise<string[]> {
  const state = join(scratch, `apt-${download.suite}-${download.what}`);
  const files = join(state, 'files');
  const options = await makeState(state, files, sourcesList(download));
  const aptGet = (args: string[]): ReturnType<typeof tryProgram> =>
    tryProgram('apt-get', [...options, ...args], { env, cwd: files });

  // One dead mirror fails the update while another may serve, so only the download decides.
  const update = await aptGet(['update']);
  const preferred = download.what === 'closure' ? ['--target-release', download.suite] : [];
  const fetched = await aptGet([...preferred, ...REQUESTS[download.what].verb, ...download.names]);
  if (!fetched.ok) {
    const reason = update.ok ? fetched.complaint : update.complaint;
    const names = download.names.join(', ');
    throw new LabError(`apt could not get ${names} from ${download.suite}:\n${reason}`);
  }
  return (await readdir(files)).map((name) => join(files, name));
}

/** Unpacks the binary packages among these files. */
export async function extractPackages(
  files: string[],
  folder: string,
  { env }: Machine,
): Promise<void> {
  for (const file of files.filter((path) => path.endsWith('.deb'))) {
    await runProgram('dpkg-deb', ['--extract', file, folder], { env });
  }
}

/** Unpacks upstream's archive of a source package into a new folder. */
export async function extractSource(
  archive: string,
  folder: string,
  { env }: Machine,
): Promise<void> {
  await mkdir(folder);
  const extract = ['--extract', '--no-same-owner', '--strip-components=1', '--file'];
  await runProgram('tar', [...extract, archive], { env, cwd: folder });
}

function sourcesList({ distribution, suite, what }: AptDownload): string {
  const { mirrors, keyring, components } = distribution;
  const { type, index } = REQUESTS[what];
  const settings = `[signed-by=${keyring} target=${index}]`;
  // Backports depend on the packages of the release that they are for.
  const suites = what === 'closure' ? new Set([suite, distribution.newerSuite]) : [suite];
  return mirrors
    .flatMap((mirror) => [...suites].map((each) => `${mirror} ${each}`))
    .map((place) => `${type} ${settings} ${place} ${components.join(' ')}\n`)
    .join('');
}

async function makeState(state: string, files: string, sources: string): Promise<string[]> {
  const at = (name: string): string => join(state, name);
  for (const folder of [join(files, 'partial'), at('lists/partial'), at('empty')]) {
    await mkdir(folder, { recursive: true });
  }
  await writeFile(at('sources.list'), sources);
  await writeFile(at('nothing'), '');
  await writeFile(at('apt.conf'), CLEARED.map((name) => `#clear ${name};\n`).join(''));
  const places = {
    'Dir::Etc::SourceList': at('sources.list'),
    'Dir::Etc::SourceParts': at('empty'),
    'Dir::Etc::Preferences': at('nothing'),
    'Dir::Etc::PreferencesParts': at('empty'),
    'Dir::State': state,
    'Dir::State::Lists': at('lists'),
    'Dir::State::Status': at('nothing'),
    'Dir::Cache': state,
    'Dir::Cache::Archives': files,
  };
  const overrides = Object.entries(places).flatMap(([name, path]) => ['-o', `${name}=${path}`]);
  return ['--quiet', '-c', at('apt.conf'), ...overrides];
}
