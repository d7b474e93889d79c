import * as z from 'zod';
import { commitSchema } from '../../protocol/blame.ts';

/** llama.cpp gains about this many in a year. */
export const MAX_COMMITS = 5000;

export const commitNodeSchema = commitSchema.extend({
  tree: z.string(),
  parents: z.array(z.string()),
  /** The files that differ from its first parent. */
  files: z.array(z.string()),
});
export type CommitNode = z.infer<typeof commitNodeSchema>;

/** The commits that the bad one has and the good one lacks, and their parents. */
export class CommitGraph {
  readonly #nodes: Map<string, CommitNode>;

  /** Parents come before their children. */
  constructor(nodes: CommitNode[]) {
    this.#nodes = new Map(nodes.map((node) => [node.id, node]));
  }

  get(id: string): CommitNode {
    const node = this.#nodes.get(id);
    if (!node) throw new RangeError(`The bisection has no commit ${id}.`);
    return node;
  }

  /** A path from a commit to one that descends from it, along first parents wherever it can be. */
  line(from: string, to: string): string[] {
    const descendants = new Set([from]);
    for (const { id, parents } of this.#nodes.values()) {
      if (parents.some((parent) => descendants.has(parent))) descendants.add(id);
    }
    const line: string[] = [];
    for (let id: string | undefined = to; id; ) {
      line.push(id);
      id = id === from ? undefined : this.get(id).parents.find((it) => descendants.has(it));
    }
    return line.reverse();
  }

  /** The branches that a merge added to its parent `trunk`: each one's fork point and tip. */
  branchesOf(merge: string, trunk: string): { fork: string; tip: string }[] {
    const tips = this.get(merge).parents.filter((parent) => parent !== trunk);
    const merged = new Set([trunk]);
    // A set's iterator also visits what is added on the way.
    for (const id of merged) {
      for (const parent of this.#nodes.get(id)?.parents ?? []) merged.add(parent);
    }
    return tips.flatMap((tip) => {
      let fork = this.#nodes.get(tip);
      while (fork && !merged.has(fork.id) && this.#nodes.has(fork.parents[0] ?? '')) {
        fork = this.#nodes.get(fork.parents[0] ?? '');
      }
      return fork && fork.id !== tip ? [{ fork: fork.id, tip }] : [];
    });
  }
}
