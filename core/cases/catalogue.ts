import { groupBy } from '../group-by.ts';
import { opOf } from './case.ts';

interface Op {
  name: string;
  size: number;
}

/** Numbers each distinct name by its first place in a list. */
class Numbering {
  readonly names: string[] = [];
  readonly ids = new Map<string, number>();
  readonly ops = new Map<string, Op>();
  readonly opOfCase: Op[] = [];
  /** A name can stand in the suite several times, and runs once for each. */
  readonly order: number[] = [];

  constructor(names: Iterable<string> = []) {
    this.append(names);
  }

  append(names: Iterable<string>): void {
    for (const name of names) this.order.push(this.ids.get(name) ?? this.#add(name));
  }

  #add(name: string): number {
    const id = this.names.push(name) - 1;
    this.ids.set(name, id);
    const op = this.#opOf(name);
    op.size += 1;
    this.opOfCase.push(op);
    return id;
  }

  #opOf(caseName: string): Op {
    const name = opOf(caseName);
    const op = this.ops.get(name) ?? { name, size: 0 };
    this.ops.set(name, op);
    return op;
  }
}

/** Nearly every job lists the same cases on both sides. A frozen list is numbered once for all. */
const numbered = new WeakMap<Iterable<string>, Numbering>();

/** One build's cases. Each distinct name is numbered by its first place in the program's order. */
export class Catalogue {
  #cases = new Numbering();
  /** The frozen list whose numbering it shares, for as long as that is all that it holds. */
  #shared: Iterable<string> | null = null;

  get names(): string[] {
    return this.#cases.names;
  }

  append(names: Iterable<string>): void {
    if (this.names.length === 0 && Object.isFrozen(names)) {
      this.#cases = numbered.get(names) ?? new Numbering(names);
      this.#shared = names;
      numbered.set(names, this.#cases);
      return;
    }
    if (this.#shared) this.#cases = new Numbering(this.#shared);
    this.#shared = null;
    this.#cases.append(names);
  }

  ids(): number[] {
    return this.names.map((_, id) => id);
  }

  idOf(name: string): number | undefined {
    return this.#cases.ids.get(name);
  }

  nameOf(id: number): string {
    const name = this.names[id];
    if (name === undefined) throw new RangeError(`No case has the number ${id}.`);
    return name;
  }

  opOf(id: number): string {
    return this.#cases.opOfCase[id]?.name ?? opOf(this.nameOf(id));
  }

  ops(): string[] {
    return [...this.#cases.ops.keys()];
  }

  /** The order in which one worker runs these cases, repeats included. */
  sequence(ids: number[]): number[] {
    const chosen = new Set(ids);
    return this.#cases.order.filter((id) => chosen.has(id));
  }

  /** The names of these cases by their places in the listing, where a repeat has its own. */
  places(ids: Iterable<number>): Map<number, string> {
    const chosen = new Set(ids);
    const places = new Map<number, string>();
    for (const [place, id] of this.#cases.order.entries()) {
      if (chosen.has(id)) places.set(place, this.nameOf(id));
    }
    return places;
  }

  /** Sorts cases into the ops that are there whole, and the others. */
  splitByOp(ids: number[]): { whole: Map<string, number[]>; others: number[] } {
    const whole: Map<string, number[]> = groupBy(ids, (id) => this.opOf(id));
    for (const [op, cases] of whole) {
      if (cases.length < (this.#cases.ops.get(op)?.size ?? 0)) whole.delete(op);
    }
    return { whole, others: ids.filter((id) => !whole.has(this.opOf(id))) };
  }
}
