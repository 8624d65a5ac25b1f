// The page in everyday use: restarts, scrolling, small screens, long runs and the keyboard.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { tokenize } from "../../../crates/debug/src/web/page/syntax.js";
import { open, picture, press, settled, start, texts, visit } from "./browser.js";
import { additions, example, folder, lineOf, path, receiver } from "./support.js";

const token = example("Token.sol");
const overdraft = ["--constructor-args", "10", "--call", "transfer", receiver, "1234567"];
const forever = ["--vm", "n3", example("n3/forever.asm"), "--gas", "1e9"];

const step = async (page) => Number(await page.inputValue("#step"));
const remark = (page) => page.innerText("#remark");
const breakpoints = (page) => page.locator("#breakpoints .row").count();

/** Clicks as a person does: slowly, and without scrolling first. */
async function click(page, { x, y, width, height }) {
  await page.mouse.click(x + width / 2, y + height / 2, { delay: 200 });
  await settled(page);
}

async function typeInto(page, selector, text) {
  await page.fill(selector, text);
  await press(page, "Enter");
}

test("only the locals in scope are listed", async (t) => {
  const page = await open(t, [
    path("contracts/Loops.cs"),
    "--call",
    "main",
    "2",
    "--break",
    "Loops.cs:11",
  ]);
  assert.deepEqual(await texts(page, "[data-scope=Locals] .name"), ["sum", "i"]);
  assert.deepEqual(await texts(page, "[data-scope=Locals] .changed"), []);
  await picture(page, "scopes-csharp");
});

test("after a restart on the same port, an edited source shows its new text", async (t) => {
  const file = `${folder()}/Token.sol`;
  const text = readFileSync(token, "utf8");
  writeFileSync(file, text);
  const endings = [];
  const url = await start({ after: (end) => endings.push(end) }, [file, ...overdraft]);
  t.after(endings.at(-1));
  const page = await visit(t, url);
  endings.at(-1)();
  writeFileSync(file, `// Edited.\n${text}`);
  await start(t, [file, ...overdraft, "--port", new URL(url).port]);
  await press(page, "ArrowRight");
  assert.equal((await texts(page, "#source .text"))[0], "// Edited.");
});

test("the editor keeps its text and machine over a reload, and its hint runs", async (t) => {
  const page = await open(t, []);
  for (const vm of Object.keys(additions)) {
    await press(page, "e");
    await page.selectOption("#editor-vm", vm);
    const loop = await page.innerText("#editor-loop");
    assert.match(loop, /again:.*@again/);
    await page.fill("#editor-text", loop);
    await press(page, "Control+Enter");
    await page.reload();
    await settled(page);
    await press(page, "e");
    assert.deepEqual(
      [await page.inputValue("#editor-vm"), await page.inputValue("#editor-text")],
      [vm, loop],
    );
    await page.click("#close-editor");
  }
});

test("a panel that was scrolled stays where it is when a line is clicked", async (t) => {
  const page = await open(t, [token, ...overdraft], { width: 1366, height: 560 });
  const row = page.locator("#source .row").nth(lineOf(token, "totalSupply / holders") - 1);
  await row.evaluate((it) => it.scrollIntoView({ block: "start" }));
  const box = await row.boundingBox();
  for (const count of [1, 0]) {
    await click(page, box);
    assert.deepEqual([await breakpoints(page), await row.boundingBox()], [count, box]);
  }
});

for (const [width, height] of [
  [1366, 768],
  [1024, 700],
  [390, 800],
]) {
  test(`at ${width} by ${height} a revert can be read, and the buttons stay`, async (t) => {
    const page = await open(t, [token, ...overdraft, "--break", "revert"], { width, height });
    await picture(page, `revert-${width}`);
    const overflowing = (selector, size) =>
      page
        .locator(selector)
        .evaluateAll(
          (all, size) =>
            all.filter((it) => it[`scroll${size}`] > it[`client${size}`] + 1).map((it) => it.id),
          size,
        );
    assert.deepEqual(await overflowing("html, #source, #scopes .rows", "Width"), []);
    const numbers = await page.locator(".item .value, #scopes .value").evaluateAll((all) =>
      all
        .filter((it) => /^\d{1,12}$/.test(it.firstChild?.data))
        .map((it) => {
          const range = document.createRange();
          range.selectNode(it.firstChild);
          return range.getClientRects().length;
        }),
    );
    assert.deepEqual([...new Set(numbers)], [1]);

    const places = () =>
      Promise.all(
        ["#forward", "#timeline", "#source-name"].map((it) => page.locator(it).boundingBox()),
      );
    const before = await places();
    for (const key of ["S", "S", "s", "End"]) {
      await press(page, key);
      assert.deepEqual(await places(), before);
    }
    assert.match(
      await page.innerText("#outcome"),
      /InsufficientBalance\(available: 10, needed: 1234567\)/,
    );
    assert.deepEqual(await overflowing("#story, #messages", "Height"), []);
    const outcome = await page.locator("#outcome").boundingBox();
    assert.ok(outcome.y + outcome.height <= height);
    await picture(page, `ended-${width}`);
  });
}

test("an endless run shows its progress, and Escape stops it", async (t) => {
  const page = await open(t, forever);
  await page.keyboard.press("c");
  await page.locator("#stop").waitFor();
  const first = await remark(page);
  assert.match(first, /^Running, at step [\d,]+/);
  await page.waitForFunction((old) => document.getElementById("remark").textContent !== old, first);
  await press(page, "Escape");
  const stoppedAt = await step(page);
  await setTimeout(400);
  assert.deepEqual([await remark(page), await step(page)], ["Paused.", stoppedAt]);

  await click(page, await page.locator("#calls .row").boundingBox());
  assert.equal(await step(page), 0);
});

test("a held key ends with its release", async (t) => {
  const page = await open(t, forever);
  await page.evaluate(() => {
    for (let count = 0; count < 50; count++) {
      const init = { key: "ArrowRight", repeat: count > 0, bubbles: true };
      document.body.dispatchEvent(new KeyboardEvent("keydown", init));
    }
  });
  await settled(page);
  assert.equal(await step(page), 1);
});

test("the keyboard alone reaches calls, frames and any step", async (t) => {
  const page = await open(t, [path("contracts/Shop.sol"), "--call", "sell", "0"]);
  const tabTo = async (selector) => {
    for (let left = 60; left > 0 && (await page.locator(selector).count()) === 0; left--) {
      await page.keyboard.press("Tab");
    }
    assert.equal(await page.locator(selector).count(), 1);
  };
  await tabTo("#step:focus");
  await page.keyboard.press("Control+a");
  await press(page, "5", "Enter", "ArrowRight");
  assert.equal(await step(page), 6);

  await tabTo("#calls :focus");
  const calls = await texts(page, "#calls .row");
  const depth = calls.findIndex((it) => it.includes("Till.ring(price: 0)"));
  await press(page, ...Array(depth).fill("ArrowDown"), "Enter");
  assert.equal(await page.innerText("#frames .now .value"), "Till.ring");
  await tabTo("#frames :focus");
  await press(page, "ArrowDown", "Enter");
  assert.equal(await page.innerText("#frames .now:focus .value"), "Shop.charge");
});

test("a breakpoint that exists, or that has no code, gets a message", async (t) => {
  const page = await open(t, [token, ...overdraft]);
  const line = lineOf(token, "balanceOf[to] += value");
  await typeInto(page, "#break-text", `Token.sol:${line}`);
  await typeInto(page, "#break-text", `Token.sol:${line}`);
  assert.match(await remark(page), /already set/);
  // The first instruction is a PUSH1, so pc 1 is its operand.
  for (const pc of ["1", "99999"]) {
    await typeInto(page, "#break-text", pc);
    assert.equal(await remark(page), `No code of this run has an instruction at pc ${pc}.`);
  }
  await page.locator("#source .row").first().click();
  await settled(page);
  assert.match(await remark(page), /^Line 1 has no code/);
  assert.equal(await breakpoints(page), 1);
});

test("the source has colours, and stays text", async (t) => {
  const source = path("contracts/Shop.sol");
  const page = await open(t, [source, "--call", "sell", "0"]);
  assert.deepEqual(
    await page.locator("#source .text").allTextContents(),
    readFileSync(source, "utf8").trimEnd().split("\n"),
  );
  assert.match((await texts(page, "#source .string")).join(), /<img src=x>/);
  const colour = (kind) =>
    page
      .locator(`#source .${kind}`)
      .first()
      .evaluate((it) => getComputedStyle(it).color);
  assert.equal(
    new Set(await Promise.all(["text", "keyword", "type", "string"].map(colour))).size,
    4,
  );
});

test("each language has its own words, strings and comments", () => {
  const samples = {
    "A.sol": [
      'emit /* "a\nb */ uint8 "//\\"" 0x1f',
      'keyword emit|comment /* "a|comment b */|type uint8|string "//\\""|literal 0x1f',
    ],
    "a.vy": ["@view # it's\nx: HashMap", "keyword @view|comment # it's|type HashMap"],
    "A.cs": ['foreach @"c:\\" uint', 'keyword foreach|string @"c:\\"|type uint'],
    "A.java": ["final boolean '\"' foreach", "keyword final|type boolean|string '\"'"],
    "a.py": ['def """a\n#""" a // 2', 'keyword def|string """a|string #"""|literal 2'],
    "a.go": ["func `a\\` int64 /* open", "keyword func|string `a\\`|type int64|comment /* open"],
    "a.constructor": ["if 1", ""],
  };
  for (const [name, [text, expected]] of Object.entries(samples)) {
    const lines = tokenize(name, text.split("\n"));
    assert.equal(lines.map((line) => line.map((it) => it.text).join("")).join("\n"), text);
    const coloured = lines.flat().filter((it) => it.kind);
    assert.equal(coloured.map((it) => `${it.kind} ${it.text}`).join("|"), expected);
  }
});
