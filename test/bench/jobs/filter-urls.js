// URLs through the seen and similar rules: by calls, or through the stage. Or into a Bloom filter.
import { BloomFilter, Filter, filterUrls, similarUrls, uniqueUrls } from "warc-streams/filters";

const word = (number) => number.toString(26).replace(/\d/g, (digit) => "qrstuvwxyz"[digit]);
const SHAPES = [
  (n) => `/articles/${word(n)}-and-other-stories`,
  (n) => `/item/${n}?color=red&utm_source=news&size=${n % 9}`,
  (n) => `/calendar/${2000 + (n % 30)}/${1 + (n % 12)}/${1 + (n % 28)}/${word(n % 5000)}`,
  (n) => `/static/${(n * 2654435761).toString(16)}/${word(n)}.html#top`,
  (n) => `/search?q=${word(n)}&page=${n % 50}`,
];
const urlNumbered = (n) => `https://www.site-${word(n % 499)}.example${SHAPES[n % SHAPES.length](n)}`;

async function throughRules(drain) {
  // A tenth are repeats.
  const urls = Array.from({ length: 1_000_000 }, (_, n) => urlNumbered(n % 10 === 9 ? n >> 1 : n))
    .join("\n")
    .split("\n");
  const start = performance.now();
  const kept = await drain(urls, [uniqueUrls(), similarUrls(20)]);
  return { rate: urls.length / ((performance.now() - start) / 1000), kept };
}

const jobs = {
  calls: () =>
    throughRules(async (urls, rules) => {
      const filter = new Filter(rules);
      let kept = 0;
      for (const url of urls) if (!(await filter.checkUrl(url))) kept++;
      return kept;
    }),
  stage: () =>
    throughRules(async (urls, rules) => {
      let kept = 0;
      for await (const _ of ReadableStream.from(urls).pipeThrough(filterUrls(rules))) kept++;
      return kept;
    }),
  bloom() {
    const used = () => {
      globalThis.gc();
      const { heapUsed, arrayBuffers } = process.memoryUsage();
      return heapUsed + arrayBuffers;
    };
    const [capacity, trials] = [10_000_000, 5_000_000];
    const before = used();
    const filter = new BloomFilter({ capacity, errorRate: 1e-4 });
    for (let n = 0; n < capacity; n++) filter.add(urlNumbered(n));
    const bytes = used() - before;
    let wrong = 0;
    for (let n = 0; n < trials; n++) if (filter.has(`${urlNumbered(capacity + n)}&new`)) wrong++;
    return { bytes, wrongPerMillion: (wrong / trials) * 1e6, size: filter.size };
  },
};
console.log(JSON.stringify(await jobs[process.argv[2]]()));
