import { closestName } from '../../core/closest-name.ts';
import { listed } from '../../core/text-format.ts';
import type { LocalRepository } from './repository.ts';

const PULL_REQUEST = /^(?:#|pr\/?|(?:refs\/)?pull\/)?(\d{1,6})(?:\/head)?$/i;
const OTHER_DEFAULT_BRANCH = new Map([
  ['main', 'master'],
  ['master', 'main'],
]);
const MAX_SUGGESTIONS = 3;

/** A sentence, after a space, on what an unknown ref may have meant. Empty if nothing is near. */
export async function refAdvice({ git }: LocalRepository, ref: string): Promise<string> {
  const pull = PULL_REQUEST.exec(ref)?.[1];
  if (pull) return ` For a pull request, "vklab run" takes --pr ${pull}.`;

  const [, name = '', steps = ''] = /^([^~^]*)(.*)$/s.exec(ref) ?? [];
  const listing = await git.text([
    'for-each-ref',
    '--format=%(refname)',
    'refs/heads',
    'refs/tags',
    'refs/remotes',
  ]);
  const refs = listing.split('\n').filter(Boolean).map(namesOf);
  // Then only the steps back from it lead nowhere.
  if (name === '' || name === 'HEAD' || refs.some(({ typed }) => typed === name)) return '';

  const ownNames = refs.map(({ own }) => own);
  const withoutRemote = name.replace(/^[^/]+\//, '');
  const exact = [name, withoutRemote, OTHER_DEFAULT_BRANCH.get(withoutRemote)];
  const meant =
    exact.find((it) => it && ownNames.includes(it)) ?? closestName(withoutRemote, ownNames);
  const suggestions = refs
    .filter(({ own }) => own === meant)
    .map(({ typed }) => `"${typed}${steps}"`);
  if (suggestions.length === 0) return '';
  return ` Did you mean ${listed(suggestions.slice(0, MAX_SUGGESTIONS), 'or')}?`;
}

/** What a person types for a ref, such as `origin/fix`, and its name within its remote. */
function namesOf(fullName: string): { typed: string; own: string } {
  return {
    typed: fullName.replace(/^refs\/[^/]+\//, ''),
    own: fullName.replace(/^refs\/(heads|tags|remotes\/[^/]+)\//, ''),
  };
}
