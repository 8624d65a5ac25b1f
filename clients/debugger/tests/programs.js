// Generates Solidity programs that log every variable in scope before each marked line.

import { getAddress } from "ethers";

/** Unoptimised code reaches 16 stack slots, and expressions need some of them. */
const MAX_SLOTS = 8;

const list = (items) => `[${items.join(", ")}]`;
const word = (name, from, toNumber, show = String, abi = name) => ({
  name,
  abi,
  from,
  toNumber,
  show,
});
const inMemory = (name, abi, from, toNumber, show, change) => ({
  ...word(`${name} memory`, from, toNumber, show, abi),
  change,
});

/** `from` makes a value out of a uint256, `toNumber` does the reverse, and `show` is pila's text. */
const types = [
  word(
    "uint256",
    (n) => n,
    (v) => v,
  ),
  word(
    "uint8",
    (n) => `uint8(${n})`,
    (v) => `uint256(${v})`,
  ),
  word(
    "int16",
    (n) => `int16(uint16(${n}))`,
    (v) => `uint256(uint16(${v}))`,
  ),
  word(
    "int256",
    (n) => `~int256(${n})`,
    (v) => `uint256(~${v})`,
  ),
  word(
    "bool",
    (n) => `(${n} % 2 == 0)`,
    (v) => `uint256(${v} ? 3 : 4)`,
  ),
  word(
    "address",
    (n) => `address(uint160(${n}))`,
    (v) => `uint256(uint160(${v}))`,
    getAddress,
  ),
  word(
    "bytes4",
    (n) => `bytes4(uint32(${n}))`,
    (v) => `uint256(uint32(${v}))`,
  ),
  word(
    "Side",
    (n) => `Side(${n} % 2)`,
    (v) => `uint256(${v})`,
    (it) => `${it} (${it ? "Sell" : "Buy"})`,
    "uint8",
  ),
  word(
    "Tick",
    (n) => `Tick.wrap(int24(uint24(${n})))`,
    (v) => `uint256(uint24(Tick.unwrap(${v})))`,
    String,
    "int24",
  ),
  inMemory(
    "string",
    "string",
    (n) => `text(${n})`,
    (v) => `bytes(${v}).length`,
    JSON.stringify,
  ),
  inMemory(
    "uint16[]",
    "uint16[]",
    (n) => `items(${n})`,
    (v) => `uint256(${v}[0])`,
    list,
    (v, n) => `${v}[0] = uint16(${n});`,
  ),
  inMemory(
    "Order",
    "(uint8,string,uint16[])",
    (n) => `order(${n})`,
    (v) => `uint256(${v}.size)`,
    ([size, note, parts]) =>
      `{size: ${size}, note: ${JSON.stringify(note)}, parts: ${list(parts)}}`,
    (v, n) => `${v}.size = uint8(${n});`,
  ),
];
const [number] = types;

/** The arguments of the function that the test calls. */
const inputs = [
  { name: "seed", type: number, text: "123456789" },
  {
    name: "label",
    type: { ...types.find((it) => it.abi === "string"), name: "string calldata", slots: 2 },
    isFixed: true,
    text: "hello",
  },
  { name: "counts", type: types.find((it) => it.abi === "uint16[]"), text: "[7,8]" },
];
export const callArguments = inputs.map((it) => it.text);

const prelude = `// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;
enum Side { Buy, Sell }
type Tick is int24;
struct Order { uint8 size; string note; uint16[] parts; }
event Seen(bytes value);
${types.map((it, index) => `function see${index}(${it.name} it) { emit Seen(abi.encode(it)); }`).join("\n")}
function text(uint256 n) pure returns (string memory) { return n % 2 == 0 ? "even" : "an odd number, in more than 32 bytes"; }
function items(uint256 n) pure returns (uint16[] memory all) { all = new uint16[](1 + n % 3); all[0] = uint16(n); }
function order(uint256 n) pure returns (Order memory) { return Order(uint8(n), text(n), items(n)); }
contract Program {
uint256 sum;
function halve(uint256 n) external pure returns (uint256) { require(n % 3 != 0); return n / 2; }`;

class Generator {
  lines = prelude.split("\n");
  /** By line number: the variables in scope there. */
  marks = new Map();
  functions = [];
  modifiers = [];
  names = 0;

  constructor(seed) {
    this.state = Math.imul(seed + 1, 0x9e3779b1) >>> 0;
  }

  below(limit) {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.state / 2 ** 32) * limit);
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  variable(type = this.pick(types)) {
    return { name: `v${this.names++}`, type };
  }

  variables(count) {
    return Array.from({ length: count }, () => this.variable());
  }

  /** A uint256 that depends on the variables. */
  number(scope) {
    const usable = scope.filter((it) => !it.isUnset);
    const constant = `uint256(${this.below(2 ** 24)})`;
    if (usable.length === 0 || this.below(8) === 0) return constant;
    const read = ({ name, type }) => type.toNumber(name);
    const other = this.below(2) ? constant : read(this.pick(usable));
    return `(${read(this.pick(usable))} % 99991 * 77 + ${other} % 65521)`;
  }

  values(scope, variables) {
    return variables.map((it) => it.type.from(this.number(scope))).join(", ");
  }

  /** The logs have a line of their own, so that the program can be built without them. */
  mark(scope) {
    const line = this.lines.length + 2;
    const logged = scope.filter((it) => !it.isUnset);
    const log = ({ name, type }) =>
      `see${types.findIndex((it) => it.from === type.from)}(${name});`;
    this.lines.push([`see0(${line});`, ...logged.map(log)].join(" "));
    this.lines.push(`sum ^= ${this.number(scope)} + ${line};`);
    this.marks.set(line, logged);
  }

  block(opening, scope, depth, isInLoop) {
    this.lines.push(`${opening} {`);
    this.statements([...scope], depth + 1, isInLoop);
    this.lines.push("}");
  }

  statements(scope, depth, isInLoop = false) {
    for (let left = 2 + this.below(depth === 0 ? 5 : 2); left > 0; left--) {
      this.statement(scope, depth, isInLoop);
      if (this.below(2)) this.mark(scope);
    }
  }

  statement(scope, depth, isInLoop) {
    const free = MAX_SLOTS - scope.reduce((sum, it) => sum + (it.type.slots ?? 1), 0);
    const target = this.pick(scope.filter((it) => !it.isFixed));
    // A function makes one call, outside its loops, or else runs would grow too long.
    const called = !isInLoop && !this.hasCalled && this.pick(this.functions);
    const condition = () => `${this.number(scope)} % 3 != 0`;
    const say = (line) => this.lines.push(line);
    const declare = () => {
      const variable = this.variable();
      const alias = scope.find((it) => it.type === variable.type && !it.isUnset);
      const value = alias && this.below(2) ? alias.name : this.values(scope, [variable]);
      say(`${declared([variable])} = ${value};`);
      scope.push(variable);
    };
    const counter = () => ({ ...this.variable(number), isFixed: true });
    const choices = [
      [free > 0, declare],
      [free > 0, declare],
      [target, () => say(`${target.name} = ${this.values(scope, [target])};`)],
      [
        target?.type.change && !target.isUnset,
        () => say(target.type.change(target.name, this.number(scope))),
      ],
      [target?.type === number, () => say(`${target.name}++;`)],
      [target?.type === number, () => say(`assembly { ${target.name} := shr(1, ${target.name}) }`)],
      [
        depth < 2,
        () => this.block(this.pick(["", "unchecked"].slice(0, 2 - depth)), scope, depth, isInLoop),
      ],
      [
        depth < 2,
        () => {
          this.block(`if (${condition()})`, scope, depth, isInLoop);
          if (this.below(2)) this.block("else", scope, depth, isInLoop);
        },
      ],
      [
        depth < 2 && free > 0,
        () => {
          const index = counter();
          const header = `for (uint256 ${index.name}; ${index.name} < 2; ${index.name}++)`;
          this.block(header, [...scope, index], depth, true);
        },
      ],
      [isInLoop, () => say(`if (!(${condition()})) ${this.pick(["break", "continue"])};`)],
      [
        depth < 2 && free > 0,
        () => {
          const half = counter();
          const header = `try this.halve(${this.number(scope)}) returns (${declared([half])})`;
          this.block(header, [...scope, half], depth, isInLoop);
          this.block("catch", scope, depth, isInLoop);
        },
      ],
      [
        called && free >= Math.max(called.results.length, called.parameters.length),
        () => {
          const results = called.results.map((it) => this.variable(it.type));
          const call = `${called.name}(${this.values(scope, called.parameters)});`;
          say(results.length > 0 ? `(${declared(results)}) = ${call}` : call);
          scope.push(...results);
          this.hasCalled = true;
        },
      ],
      [true, () => this.mark(scope)],
    ];
    this.pick(choices.filter(([isPossible]) => isPossible))[1]();
  }

  modifier() {
    const modifier = { name: `m${this.names++}`, parameters: this.variables(this.below(2)) };
    const local = this.variable();
    const scope = [...modifier.parameters, local];
    this.lines.push(`modifier ${modifier.name}(${declared(modifier.parameters)}) {`);
    this.lines.push(`${declared([local])} = ${this.values(modifier.parameters, [local])};`);
    this.mark(scope);
    this.lines.push("_;");
    this.mark(scope);
    this.lines.push("}");
    this.modifiers.push(modifier);
  }

  function(name, visibility, parameters) {
    // A return value in memory is logged only once it has been assigned.
    const results = this.variables(this.below(3)).map((it) => ({
      ...it,
      isUnset: !!it.type.change,
    }));
    const modifier = this.below(3) === 0 && this.pick(this.modifiers);
    const applied = modifier
      ? `${modifier.name}(${this.values(parameters, modifier.parameters)})`
      : "";
    const returns = results.length > 0 ? `returns (${declared(results)})` : "";
    // The modifier's slots lie between the function's arguments and its locals.
    const between = modifier ? [{ isUnset: true, isFixed: true, type: { slots: 2 } }] : [];
    const scope = [...parameters, ...results, ...between];
    this.lines.push(
      `function ${name}(${declared(parameters)}) ${visibility} ${applied} ${returns} {`,
    );
    this.mark(scope);
    this.hasCalled = false;
    this.statements(scope, 0);
    for (const result of results) {
      this.lines.push(`${result.name} = ${this.values(scope, [result])};`);
      result.isUnset = false;
    }
    if (visibility === "external") {
      for (const it of this.functions) {
        this.lines.push(`${it.name}(${this.values(scope, it.parameters)});`);
      }
    }
    this.mark(scope);
    this.lines.push("}");
    this.functions.push({ name, parameters, results });
  }
}

const declared = (variables) => variables.map((it) => `${it.type.name} ${it.name}`).join(", ");

/** A contract `Program` with a function `start`, with its logs and without, and its marked lines. */
export function generate(seed) {
  const generator = new Generator(seed);
  generator.modifier();
  generator.modifier();
  for (const name of ["first", "second", "third"]) {
    const visibility = generator.pick(["internal", "private", "public"]);
    generator.function(name, visibility, generator.variables(generator.below(4)));
  }
  generator.function("start", "external", inputs);
  const lines = [...generator.lines, "}"];
  const quiet = lines.map((line) => (line.startsWith("see0(") ? "" : line));
  return { logged: lines.join("\n"), quiet: quiet.join("\n"), marks: generator.marks };
}
