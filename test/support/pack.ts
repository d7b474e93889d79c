import { execa } from 'execa';

/** A git pack of the trees, less what `have` holds, as a lab sends it. */
export async function packOf(repository: string, trees: string[], have: string[] = []) {
  const input = [...trees, ...have.map((tree) => `^${tree}`), ''].join('\n');
  const args = ['pack-objects', '--quiet', '--revs', '--thin', '--stdout'];
  const options = { cwd: repository, input, encoding: 'buffer', stripFinalNewline: false } as const;
  return (await execa('git', args, options)).stdout;
}
