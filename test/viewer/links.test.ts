import * as assert from "uvu/assert";
import { bytes, record, response } from "../support/archives.ts";
import { choose, errors, open, page, preview, settled, typed, viewerSuite } from "../support/viewer.ts";

const test = viewerSuite("viewer: links");
const html = (name, content) => typed(name, "text/html", content);
const moved = (name, location) => response(name, `Location: ${location}\r\n`, "", { line: "HTTP/1.1 302 Found" });

test("a link that leads nowhere says why, until another record is opened", async () => {
  const reasons = {
    ping: "Its redirects go round in a loop: http://example.com/ping",
    api: "The archive has no full answer to a GET of this: http://example.com/api",
    "mailto:a@example.com": "This link leads to no page: mailto:a@example.com",
    "javascript:go()": "This link needs a script: javascript:go()",
    absent: "Not in the archive: http://example.com/absent",
  };
  const links = Object.keys(reasons).map((address) => `<p><a href="${address}">${address}</a>`);
  await open({
    "a.warc": bytes(
      html("home", links.join("")),
      moved("ping", "pong"),
      moved("pong", "ping"),
      record("asked", "POST /api HTTP/1.1\r\n\r\n", { type: "request", fields: "WARC-Concurrent-To: <urn:x:api>\r\n" }),
      html("api", "posted"),
      response("refresh", "Refresh: 0; url=/home\r\n", ""),
    ),
  });
  await choose("home");
  for (const [address, reason] of Object.entries(reasons)) {
    await preview().getByText(address, { exact: true }).click();
    await page.locator("#toast").getByText(reason).waitFor();
  }
  await choose("refresh");
  assert.not(await page.isVisible("#toast"));
  await page.click("text=Redirects to http://example.com/home");
  await preview().getByText("absent").waitFor();
});

test("Back returns to the place in a page, also from one of its fragments", async () => {
  const gap = '<div style="height: 3000px"></div>';
  await open({
    "a.warc": bytes(
      html("long", `<a href="#end">down</a>${gap}<a id="end" href="next">on</a>${gap}`),
      html("next", "Next"),
    ),
  });
  const scrolledTo = (y) =>
    page.waitForFunction((y) => document.querySelector("#detail iframe")?.contentWindow.scrollY === y, y);
  await choose("long");
  await preview().getByText("down").click();
  await preview()
    .locator("html")
    .evaluate(() => scrollTo(0, 2900));
  await preview().getByText("on", { exact: true }).click();
  await preview().getByText("Next").waitFor();
  await page.goBack();
  await scrolledTo(2900);
  await page.goBack();
  await preview().getByText("down").waitFor();
  await settled();
  await scrolledTo(0);
  await page.goForward();
  await scrolledTo(2900);
  assert.equal(errors, []);
});

test("a link fills the frame that it is for, and Back undoes that", async () => {
  await open({
    "a.warc": bytes(
      html("set", '<frameset cols="*,*"><frame src="menu"><frame name="main" src="one"></frameset>'),
      html(
        "menu",
        '<base target="main"><a href="two">second</a> <a href="absent">lost</a> <a href="one" target="_top">top</a>',
      ),
      html("one", "<h1>One</h1>"),
      html("two", '<h1>Two</h1><a href="three">third</a>'),
      html("three", "<h1>Three</h1>"),
    ),
  });
  await choose("set");
  const [menu, main] = [0, 1].map((at) => preview().frameLocator("frame").nth(at));
  await menu.getByText("second").click();
  await main.getByText("third").click();
  await main.getByText("Three").waitFor();
  await page.goBack();
  await main.getByText("Two").waitFor();
  await menu.getByText("lost").click();
  await page.waitForSelector("text=Not in the archive: http://example.com/absent");
  await menu.getByText("top").click();
  await preview().getByText("One").waitFor();
  assert.equal([await page.textContent("#detail h2"), errors], ["http://example.com/one", []]);
});

test.run();
