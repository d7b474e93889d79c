import type { About } from '../../core/protocol/run.ts';
import type { CheckoutGit } from './git.ts';

/** What the lab's list of runs shows of a head, and finds it by. `ref` is what named it. */
export async function aboutHead(
  git: CheckoutGit,
  head: { commit: string | null; ref: string | null; pull: number | null },
): Promise<About> {
  const { commit, ref, pull } = head;
  const fullName = ref && (await git.find(['rev-parse', '--symbolic-full-name', ref]));
  const branch = /^refs\/(?:heads|remotes\/[^/]+)\/(.+)$/.exec(fullName ?? '')?.[1] ?? null;
  if (!commit) {
    return { pull, branch, commit, author: await git.find(['config', 'user.name']), title: null };
  }
  const logged = await git.text(['log', '-1', '--no-show-signature', '--format=%an%n%s', commit]);
  const [author = null, title = null] = logged.split('\n');
  return { pull, branch, commit, author, title };
}
