import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { additions, example, path, pila, run, stoppedTransfer, tokens } from "./support.js";

let servers = 0;

/** A terminal of 80 by 24, in a tmux server of its own. It says so when pila has ended. */
function open(t, args) {
  const name = `pila-${process.pid}-${servers++}`;
  const tmux = (...words) => run("tmux", ["-u", "-f", "/dev/null", "-L", name, ...words]).stdout;
  const script = '"$@"; echo "ended with $?"; stty -a; read -r _';
  tmux(
    "new-session",
    "-d",
    "-x",
    "80",
    "-y",
    "24",
    "sh",
    "-c",
    script,
    "-",
    pila,
    "debug",
    ...args,
  );
  t.after(() => tmux("kill-server"));
  return async (keys, pattern) => {
    if (keys.length > 0) tmux("send-keys", ...keys);
    let screen = "";
    for (const end = Date.now() + 30_000; !pattern.test(screen) && Date.now() < end; ) {
      await setTimeout(20);
      screen = tmux("capture-pane", "-p");
    }
    assert.match(screen, pattern);
    return screen;
  };
}

for (const [vm, code] of Object.entries(additions)) {
  test(`3 + 4 is stepped to 7 and back on ${vm}`, async (t) => {
    const expect = open(t, ["--vm", vm, code]);
    const first = await expect([], /step 0 of[\s\S]*quit/);
    await expect(["Right", "Right", "Right"], /step 3 of[\s\S]*\*0 {2}7\b/);
    assert.equal(await expect(["Left", "Left", "Left"], /step 0 of[\s\S]*Nothing has run/), first);
    await expect(["q"], /ended with 0[\s\S]* icanon/);
  });
}

for (const language of ["Solidity", "C#"]) {
  test(`a ${language} token stops at a line, with its balances`, async (t) => {
    const token = tokens[language];
    const expect = open(t, stoppedTransfer(token));
    const screen = await expect([], /quit/);
    assert.ok(
      screen.split("\n").some((line) => line.startsWith("●▶") && line.includes(token.text)),
    );
    await expect(["Tab"], /975 {2}was 1000/);
  });
}

test("Escape stops an endless run", async (t) => {
  const expect = open(t, [example("evm/forever.asm"), "--gas", "1e15"]);
  await expect([], /step 0 of [\d,]+\+/);
  await expect(["c", "Escape"], /Paused/);
});

test("only the locals in scope are shown", async (t) => {
  const expect = open(t, [
    path("contracts/Loops.cs"),
    "--call",
    "main",
    "2",
    "--break",
    "Loops.cs:11",
  ]);
  const screen = await expect([], /local sum +1\n local i +10\n[\s\S]*quit/);
  assert.doesNotMatch(screen, /\bi +2\b|slot/);
});
