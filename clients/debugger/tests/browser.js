// The page in a browser: Chromium, or Firefox if FIREFOX names its program.

import assert from "node:assert/strict";
import { after } from "node:test";
import { chromium, firefox } from "playwright-core";
import { path, serve } from "./support.js";

const { CHROMIUM, FIREFOX } = process.env;

// The channel `moz-firefox` drives an ordinary Firefox, by WebDriver BiDi.
const browser = await (FIREFOX
  ? firefox.launch({ channel: "moz-firefox", executablePath: FIREFOX })
  : chromium.launch({
      executablePath: CHROMIUM,
      args: [
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
      ],
    }));
after(() => browser.close());

const closePages = () => Promise.all(browser.contexts().map((context) => context.close()));

export function start(t, args, options) {
  // Hooks run in this order. A page that outlived its server would report its next poll as an error.
  t.after(closePages);
  return serve(t, ["debug", "--web", ...args], "The debugger is at", options);
}

/** The test fails if the page has an error, or asks any other place for anything. */
export async function visit(t, url, viewport = { width: 1366, height: 768 }) {
  const troubles = [];
  const page = await browser.newPage({ viewport });
  page.on("pageerror", (error) => troubles.push(error));
  page.on("console", (it) => it.type() === "error" && troubles.push(it.text()));
  page.on(
    "request",
    (it) => it.url().startsWith(url) || it.url() === "data:," || troubles.push(it.url()),
  );
  t.after(() => page.close());
  t.after(() => assert.deepEqual(troubles, []));
  await page.goto(url);
  await settled(page);
  return page;
}

export const open = async (t, args, viewport) => visit(t, await start(t, args), viewport);

export const settled = (page) => page.locator("body[aria-busy=false]").waitFor();
export const texts = (page, selector) => page.locator(selector).allInnerTexts();

/** In Firefox, Playwright adds a style for a screenshot, and the page's security policy reports that. */
export async function picture(page, name) {
  if (!FIREFOX) await page.screenshot({ path: path(`build/${name}.png`) });
}

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
  await settled(page);
}
