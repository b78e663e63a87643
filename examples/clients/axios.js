// The same scraper with axios, which uses fetch only when told to.
import axios from "axios";
import withCookies from "fetch-cookie";

export async function scrape(fetch, origin) {
  const client = axios.create({ baseURL: origin, adapter: "fetch", env: { fetch: withCookies(fetch) } });
  const pages = [(await client.get("/account")).data];
  pages.push((await client.post("/login", new URLSearchParams({ user: "ada", password: "secret" }))).data);
  while (!pages.at(-1).includes("done")) pages.push((await client.get("/job?id=a")).data);
  return pages;
}
