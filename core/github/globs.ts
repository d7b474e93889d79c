import picomatch from 'picomatch/posix.js';

/** Whether a path, a branch or a setting is among the globs of `vklab.yml`. */
export function matchesAny(globs: string[]): (name: string) => boolean {
  const matches = picomatch(globs, { dot: true });
  return (name) => matches(name);
}
