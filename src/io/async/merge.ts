/** Merges sources that are each in the order of `keyOf`. There should be few. */
export async function* mergeInOrder<Item>(
  sources: AsyncIterator<Item>[],
  keyOf: (item: Item) => string,
): AsyncGenerator<Item> {
  const heads: { source: AsyncIterator<Item>; item: Item; key: string }[] = [];
  async function advance(source: AsyncIterator<Item>) {
    const { done, value } = await source.next();
    if (!done) heads.push({ source, item: value, key: sources.length > 1 ? keyOf(value) : "" });
  }
  try {
    for (const source of sources) await advance(source);
    while (heads.length) {
      const [{ source, item }] = heads.splice(heads.indexOf(heads.reduce((a, b) => (b.key < a.key ? b : a))), 1);
      yield item;
      await advance(source);
    }
  } finally {
    for (const source of sources) await source.return?.();
  }
}
