export interface Link<Item> {
  readonly item: Item;
  previous: Link<Item> | undefined;
  next: Link<Item> | undefined;
  isRemoved: boolean;
}

/** Items in the order in which they came. A `Set` that fills and empties all the time keeps rebuilding itself. */
export class Chain<Item> implements Iterable<Item> {
  size = 0;
  private first: Link<Item> | undefined;
  private last: Link<Item> | undefined;

  add(item: Item): Link<Item> {
    const link: Link<Item> = { item, previous: this.last, next: undefined, isRemoved: false };
    if (this.last) this.last.next = link;
    else this.first = link;
    this.size++;
    return (this.last = link);
  }

  remove(link: Link<Item>): void {
    if (link.isRemoved) return;
    const { previous, next } = link;
    if (previous) previous.next = next;
    else this.first = next;
    if (next) next.previous = previous;
    else this.last = previous;
    link.previous = link.next = undefined;
    link.isRemoved = true;
    this.size--;
  }

  /** The items of this moment. */
  [Symbol.iterator](): Iterator<Item> {
    const items: Item[] = [];
    for (let link = this.first; link; link = link.next) items.push(link.item);
    return items.values();
  }
}
