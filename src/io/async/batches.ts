/** Groups items, so that what comes next pays for one step in place of many. An error comes after the items before it. */
export async function* inBatches<Item>(items: AsyncIterable<Item>, size = 200): AsyncGenerator<Item[]> {
  let batch: Item[] = [];
  try {
    for await (const item of items) {
      if (batch.push(item) < size) continue;
      yield batch;
      batch = [];
    }
  } catch (error) {
    if (batch.length) yield batch;
    throw error;
  }
  if (batch.length) yield batch;
}

/** The items of some batches, one by one. A consumer that knows this class can take whole batches, which is quicker. */
export class Flattened<Item> implements AsyncIterable<Item> {
  readonly batches: AsyncIterable<Item[]>;

  constructor(batches: AsyncIterable<Item[]>) {
    this.batches = batches;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Item> {
    for await (const batch of this.batches) for (const item of batch) yield item;
  }
}
