import { readFile } from 'node:fs/promises';
import { fileProblemOf, InputError } from '../../core/errors.ts';
import type { Side } from '../../core/protocol/job.ts';
import { decodeText, encodingOf } from '../../filesystem/text-decoding.ts';
import { explainGitError } from './git.ts';
import type { ScratchRepository } from './scratch-repository.ts';

/** The tree that a patch makes of base's. */
export async function applyPatch(
  { git, writer }: ScratchRepository,
  base: Pick<Side, 'tree' | 'label'>,
  file: string,
): Promise<string> {
  const patch = await readPatch(file);
  await git.text(['read-tree', base.tree]);
  await git
    .text(['apply', '--cached', '--ignore-whitespace', '--whitespace=nowarn'], patch)
    .catch(explainGitError(`${file} does not apply to ${base.label}`));
  return writer.text(['write-tree', '--missing-ok']);
}

/** Undoes what saving or pasting does to a patch. Latin-1 carries every other byte through. */
export async function readPatch(file: string): Promise<Buffer> {
  const saved = await readFile(file).catch((error: unknown) => {
    throw new InputError(`Cannot read the patch ${file}: ${fileProblemOf(error)}`);
  });
  const bytes = encodingOf(saved) === 'utf-8' ? saved : Buffer.from(decodeText(saved));
  let text = bytes.toString('latin1').replace(/^\xEF\xBB\xBF/, '');
  // Git never ends a header with CR, so then the CRs are the editor's and not the patched files'.
  if (/^(diff --git|\+\+\+) .*\r\n/m.test(text)) text = text.replaceAll('\r\n', '\n');
  return Buffer.from(text.endsWith('\n') ? text : `${text}\n`, 'latin1');
}
