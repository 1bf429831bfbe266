export class Queue<T> {
  private items: T[] = [];
  constructor(private limit: number) {}

  /** Adds to the café's queue. */
  @logged()
  pushItem(item: T): void {
    if (this.isFull()) throw new RangeError("pushItem on a full queue");
    this.items.push(item);
  }

  isFull(): boolean {
    return this.items.length >= this.limit;
  }
}

export function parseLimit(text: string): number;
export function parseLimit(text: unknown): number {
  return Number(text);
}

export const waitFor = async (milliseconds: number): Promise<void> => {
  await new Promise((resolve) => setTimeout(resolve, milliseconds));
};
