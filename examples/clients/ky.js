// The same scraper with ky.
import withCookies from "fetch-cookie";
import ky from "ky";

export async function scrape(fetch, origin) {
  const client = ky.create({ fetch: withCookies(fetch) });
  const pages = [await client.get(`${origin}/account`).text()];
  pages.push(
    await client.post(`${origin}/login`, { body: new URLSearchParams({ user: "ada", password: "secret" }) }).text(),
  );
  while (!pages.at(-1).includes("done")) pages.push(await client.get(`${origin}/job?id=a`).text());
  return pages;
}
