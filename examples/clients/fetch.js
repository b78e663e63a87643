// A scraper with plain fetch. fetch-cookie keeps the cookies, also through redirects.
import withCookies from "fetch-cookie";

export async function scrape(fetch, origin) {
  const browser = withCookies(fetch);
  const get = async (path, init) => (await browser(origin + path, init)).text();
  const pages = [await get("/account")];
  pages.push(await get("/login", { method: "POST", body: new URLSearchParams({ user: "ada", password: "secret" }) }));
  while (!pages.at(-1).includes("done")) pages.push(await get("/job?id=a"));
  return pages;
}
