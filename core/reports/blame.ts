import type { Blame, Difference } from '../protocol/blame.ts';
import { count, shortId } from '../text-format.ts';
import { type Block, literal, type Phrase, paragraph, strong, table, words } from './document.ts';

/** Who or what is to blame, in one sentence. */
export function blamePhrases(blame: Blame): Phrase[] {
  switch (blame.kind) {
    case 'commit': {
      const { id, subject, author } = blame.commit;
      const what = [literal(subject || '(no subject)'), ...words(' by '), literal(author)];
      const lead = strong(`Commit ${shortId(id)} is to blame`);
      return [lead, ...words(': '), ...what, ...words('. It was confirmed against its parent.')];
    }
    case 'range': {
      const range = `${shortId(blame.good.id)}..${shortId(blame.bad.id)}`;
      const lead = `The cause is among the ${count(blame.commits, 'commit')} of ${range}`;
      return [strong(lead), ...words(`. ${blame.why}`)];
    }
    case 'environment': {
      const proof = `The last good commit, ${shortId(blame.good.id)}, now does the same.`;
      return [strong('The environment is to blame'), ...words(`, and no commit is. ${proof}`)];
    }
    case 'unknown':
      return words(blame.why);
  }
}

/** That sentence, and for an environment how it has changed. */
export function blameBlocks(blame: Blame): Block[] {
  const diff = blame.kind === 'environment' ? [differencesTable(blame.differences)] : [];
  return [paragraph(...blamePhrases(blame)), ...diff];
}

function differencesTable(differences: Difference[]): Block {
  const shown = (value: string | null): Phrase | string => (value ? literal(value) : 'unset');
  const rows = differences.map(({ key, before, now }) => [literal(key), shown(before), shown(now)]);
  return table([['What', 'Before', 'Now'], ...rows]);
}

/** The targets on which a regression showed, each once and marked as a name. */
export function targetNames(places: { target: string }[]): string[] {
  return [...new Set(places.map(({ target }) => `\`${target}\``))];
}
