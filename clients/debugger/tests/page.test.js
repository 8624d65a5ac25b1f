import assert from "node:assert/strict";
import { request } from "node:http";
import { test } from "node:test";
import { open, picture, press, settled, start, texts } from "./browser.js";
import { additions, example, lineOf, path, stoppedTransfer, tokens } from "./support.js";

for (const [vm, code] of Object.entries(additions)) {
  test(`3 + 4 is stepped to 7 and back on ${vm}`, async (t) => {
    const page = await open(t, ["--vm", vm, code]);
    await press(page, "ArrowRight", "ArrowRight", "ArrowRight");
    assert.deepEqual(await texts(page, "#stack .pushed .value"), ["7"]);
    assert.deepEqual(await texts(page, "#popped .value"), ["4", "3"]);
    assert.match(await page.innerText("#sentence"), /^ADD.*\b7\b/);
    await picture(page, `sum-${vm}`);

    await page.click("#back");
    await settled(page);
    assert.deepEqual(await texts(page, "#stack .value"), ["4", "3"]);
    await press(page, "ArrowLeft", "ArrowLeft");
    assert.deepEqual(await texts(page, "#stack .value"), []);
  });
}

for (const [language, token] of Object.entries(tokens)) {
  test(`a ${language} token stops at a line, with its balances`, async (t) => {
    const page = await open(t, stoppedTransfer(token));
    const name = language.replace("#", "sharp").toLowerCase();
    const scope = language === "C#" ? "Storage" : "State";
    const changes = async () =>
      (await texts(page, `[data-scope=${scope}] .row:has(button) .value`)).sort();
    assert.ok((await page.innerText("#source .now")).includes(token.text));
    assert.deepEqual(await changes(), ["975 was 1000"]);
    await picture(page, `line-${name}`);

    await press(page, "n");
    assert.match((await changes()).join(), /^25 was (0|nothing),975 was 1000$/);
    await page
      .locator(`[data-scope=${scope}] .row`, { hasText: "975" })
      .getByRole("button")
      .click();
    await settled(page);
    assert.match(await page.innerText("#sentence"), /^(SSTORE|SYSCALL)/);
    await picture(page, `write-${name}`);
    assert.deepEqual(await changes(), ["975 was 1000"]);
  });
}

test("the tour's subtraction lies a few steps before its write", async (t) => {
  const page = await open(t, stoppedTransfer(tokens.Solidity));
  await page.locator("[data-scope=State]").getByRole("button").click();
  await settled(page);
  for (let left = 60; left > 0 && !(await page.innerText("#sentence")).startsWith("SUB"); left--) {
    await press(page, "ArrowLeft");
  }
  assert.deepEqual(await texts(page, "#popped .value, #stack .pushed .value"), [
    "1000",
    "25",
    "975",
  ]);
  await picture(page, "stack-solidity");
});

test("a click on a line sets a breakpoint, and the timeline is dragged", async (t) => {
  const source = example("Loop.cs");
  const page = await open(t, [source, "--call", "sumOfSquares", "4"]);
  await page
    .locator("#source .row")
    .nth(lineOf(source, "sum +=") - 1)
    .click();
  await press(page, "c", "c", "c", "c");
  assert.match(
    (await texts(page, "[data-scope=Locals] .row")).join().replace(/\s+/g, " "),
    /sum 5 ?,i 3/,
  );
  await picture(page, "loop");

  const { x, y, width, height } = await page.locator("#timeline").boundingBox();
  await page.mouse.move(x + width / 2, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + width + 20, y + height / 2, { steps: 10 });
  await page.mouse.up();
  await settled(page);
  assert.equal(await page.innerText("#outcome"), "Ended in HALT: 14");
});

test("the call tree leads to a callee, whose revert string stays text", async (t) => {
  const page = await open(t, [path("contracts/Shop.sol"), "--call", "sell", "0"]);
  await page.locator("#calls .row", { hasText: "Till.ring(price: 0)" }).click();
  await settled(page);
  assert.deepEqual(await texts(page, "#frames .value"), ["Till.ring", "Shop.charge", "Shop.sell"]);
  await picture(page, "calls");
  await press(page, "End");
  assert.match(await page.innerText("#outcome"), /<img src=x>.*\[2J is free/);
  assert.equal(await page.locator("img").count(), 0);
});

test("the editor runs assembly, and names a mistake", async (t) => {
  const page = await open(t, []);
  await press(page, "e");
  await page.selectOption("#editor-vm", "n3");
  await page.fill("#editor-text", "PUSH6\nPUSH7\nMULL");
  await press(page, "Control+Enter");
  assert.match(await page.innerText("#editor-error"), /line 3.*MULL/);
  await picture(page, "editor");
  await page.fill("#editor-text", "PUSH6\nPUSH7\nMUL");
  await press(page, "Control+Enter");
  await press(page, "End");
  assert.deepEqual(await texts(page, "#stack .value"), ["42"]);
});

test("another site can neither read nor drive it", async (t) => {
  const url = `${await start(t, [])}api`;
  const status = (headers) =>
    new Promise((resolve, reject) => {
      const answered = (reply) => resolve(reply.resume().statusCode);
      request(url, { method: "POST", headers }, answered).on("error", reject).end('{"do":"show"}');
    });
  const headers = [{}, { Origin: "https://example.com" }, { Host: "example.com" }];
  assert.deepEqual(await Promise.all(headers.map(status)), [200, 403, 403]);
});
