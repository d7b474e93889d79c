import { groupBy } from '../groups.ts';
import { opOf } from './case.ts';

/** One build's cases. Each distinct name is numbered by its first place in the program's order. */
export class Catalogue {
  readonly names: string[] = [];
  readonly #ids = new Map<string, number>();
  /** A name can stand in the suite several times, and runs once for each. */
  readonly #places: number[][] = [];
  readonly #opSizes = new Map<string, number>();
  #length = 0;

  append(names: Iterable<string>): void {
    for (const name of names) {
      const id = this.#ids.get(name) ?? this.#add(name);
      this.#places[id]?.push(this.#length++);
    }
  }

  ids(): number[] {
    return [...this.names.keys()];
  }

  idOf(name: string): number | undefined {
    return this.#ids.get(name);
  }

  nameOf(id: number): string {
    const name = this.names[id];
    if (name === undefined) throw new RangeError(`No case has the number ${id}.`);
    return name;
  }

  opOf(id: number): string {
    return opOf(this.nameOf(id));
  }

  /** The order in which one worker runs these cases, repeats included. */
  sequence(ids: number[]): number[] {
    return ids
      .flatMap((id) => (this.#places[id] ?? []).map((place) => ({ id, place })))
      .sort((a, b) => a.place - b.place)
      .map(({ id }) => id);
  }

  /** Sorts cases into the ops that are there whole, and the others. */
  splitByOp(ids: number[]): { whole: Map<string, number[]>; others: number[] } {
    const whole: Map<string, number[]> = groupBy(ids, (id) => this.opOf(id));
    for (const [op, cases] of whole) {
      if (cases.length < (this.#opSizes.get(op) ?? 0)) whole.delete(op);
    }
    return { whole, others: ids.filter((id) => !whole.has(this.opOf(id))) };
  }

  #add(name: string): number {
    const id = this.names.push(name) - 1;
    this.#ids.set(name, id);
    this.#places.push([]);
    const op = opOf(name);
    this.#opSizes.set(op, (this.#opSizes.get(op) ?? 0) + 1);
    return id;
  }
}
