// The same scraper with Crawlee's CheerioCrawler.
import { Readable } from "node:stream";
import { CheerioCrawler, Configuration } from "@crawlee/cheerio";
import withCookies from "fetch-cookie";

/** An `httpClient` for Crawlee that sends through a `fetch`. */
export function httpClientOver(fetch) {
  async function send(request) {
    const { url, method, headers, body, signal } = request;
    const response = await fetch(`${url}`, { method, headers, body, signal, duplex: "half" });
    const head = {
      request,
      url: response.url,
      statusCode: response.status,
      headers: Object.fromEntries(response.headers),
    };
    return [response, { ...head, redirectUrls: [], trailers: {}, complete: true }];
  }
  return {
    async stream(request) {
      const [response, head] = await send(request);
      return { ...head, stream: Readable.from(response.body ?? [], { objectMode: false }) };
    },
    async sendRequest(request) {
      const [response, head] = await send(request);
      const { responseType = "text" } = request;
      const body =
        responseType === "buffer" ? Buffer.from(await response.arrayBuffer()) : await response[responseType]();
      return { ...head, body };
    },
  };
}

export async function scrape(fetch, origin) {
  const pages = [];
  const login = {
    url: `${origin}/login`,
    method: "POST",
    headers: { "content-type": "application/x-www-form-urlencoded" },
    payload: "user=ada&password=secret",
  };
  const crawler = new CheerioCrawler(
    {
      httpClient: httpClientOver(withCookies(fetch)),
      // Crawlee picks sessions at random, so theirs would be other cookies in each run.
      persistCookiesPerSession: false,
      async requestHandler({ body, addRequests }) {
        pages.push(`${body}`);
        if (pages.length === 1) await addRequests([login]);
        else if (!body.includes("done"))
          await addRequests([{ url: `${origin}/job?id=a`, uniqueKey: `${pages.length}` }]);
      },
    },
    new Configuration({ persistStorage: false }),
  );
  await crawler.run([`${origin}/account`]);
  return pages;
}
