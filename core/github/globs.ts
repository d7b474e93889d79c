import picomatch from 'picomatch/posix.js';

/** Whether a name is among the globs of `vklab.yml`. One that begins with `!` takes names away. */
export function matchesAny(globs: string[]): (name: string) => boolean {
  const wanted = globs.filter((glob) => !glob.startsWith('!'));
  const ignore = globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
  const onlyExcludes = wanted.length === 0 && ignore.length > 0;
  const matches = picomatch(onlyExcludes ? '**' : wanted, { dot: true, ignore });
  return (name) => matches(name);
}

/** A folder stands for all that it holds, or naming one would skip every change in silence. */
export function matchesPaths(globs: string[]): (path: string) => boolean {
  const bare = globs.map((glob) => glob.replace(/^(!?)\.?\/(?=.)/, '$1').replace(/(?<=.)\/$/, ''));
  return matchesAny(bare.flatMap((glob) => [glob, `${glob}/**`]));
}
