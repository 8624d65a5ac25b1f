//! Times one small loop for each opcode and common type of operand.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use pila_neo_format::{Dialect, asm::assemble};
use pila_neovm::{Script, State};

use super::{geometric_mean, scripts::run_pila, time};
use crate::neo_go::Node;

const ROUNDS: usize = 3;
const ITERATIONS: usize = 4_000;
/// Copies of the body in the loop, so that the jump back counts for little.
const COPIES: usize = 8;

/// The operands. In a body, each name stands for a load of the local that holds it.
const OPERANDS: [(&str, &str); 9] = [
    ("int", "PUSH 1000003"),
    ("two", "PUSH2"),
    ("wide", "PUSH 1000000000000000000000007"),
    ("bytes", "PUSH \"twenty bytes of text\""),
    ("short", "PUSH 0x0102"),
    ("array", "PUSH4 PUSH3 PUSH2 PUSH1 PUSH4 PACK"),
    ("struct", "PUSH4 NEWSTRUCT"),
    ("map", "NEWMAP DUP PUSH2 PUSH1 SETITEM DUP PUSH \"twenty bytes of text\" PUSH1 SETITEM"),
    ("buffer", "PUSH 0x0102030405060708"),
];

/// Each body leaves the stack as it found it. `$` makes a label its own in each copy.
const SHARED: &str = "PUSH5 DROP|PUSH \"some text\" DROP|int DUP DROP DROP|array DUP DROP DROP|\
    int int SWAP NIP DROP|int int OVER TUCK DROP DROP DROP DROP|int int int ROT DROP DROP DROP|\
    int int int two PICK DROP DROP DROP DROP|int int int two ROLL DROP DROP DROP|\
    int int int two XDROP DROP DROP|DEPTH DROP|NOP|JMP @a$ a$:|int JMPIF @a$ a$:|\
    int two ADD DROP|int two SUB DROP|int two MUL DROP|int two DIV DROP|int two MOD DROP|\
    short int ADD DROP|wide wide ADD DROP|wide wide MUL DROP|wide int DIV DROP|wide wide MOD DROP|\
    int two AND DROP|int two OR DROP|int two XOR DROP|int two SHL DROP|wide two SHR DROP|\
    int INC DEC DROP|int NEGATE DROP|int ABS DROP|int SIGN DROP|int INVERT DROP|int NOT DROP|\
    int NZ DROP|bytes NZ DROP|int two BOOLAND DROP|int two MIN DROP|int two LT DROP|wide int GT DROP|\
    int two NUMEQUAL DROP|int two int WITHIN DROP|int two EQUAL DROP|bytes bytes EQUAL DROP|\
    bytes short CAT DROP|bytes int CAT DROP|bytes two two SUBSTR DROP|bytes two LEFT DROP|\
    bytes two RIGHT DROP|bytes SIZE DROP|int SIZE DROP|int int PUSH2 PACK DROP|\
    array int PUSH2 PACK DROP|array UNPACK DROP DROP DROP DROP DROP|two NEWARRAY DROP|\
    two NEWSTRUCT DROP|NEWMAP DROP|NEWMAP DUP two int SETITEM DROP|array two PICKITEM DROP|\
    map two PICKITEM DROP|map bytes PICKITEM DROP|map two HASKEY DROP|map KEYS DROP|map VALUES DROP|\
    array two int SETITEM|map bytes int SETITEM|struct two array SETITEM|array two struct SETITEM|\
    array int APPEND array PUSH4 REMOVE|map int int SETITEM map int REMOVE|CALL @empty";

const N3: &str = "int STLOC 9|array STLOC 9|int STSFLD0 LDSFLD0 DROP|PUSHNULL ISNULL DROP|\
    bytes ISTYPE ByteString DROP|int two JMPLT @a$ a$:|int int int REVERSE3 DROP DROP DROP|\
    int int two REVERSEN DROP DROP|int two POW DROP|wide SQRT DROP|int SQRT DROP|\
    int int int MODMUL DROP|wide wide wide MODMUL DROP|int two int MODPOW DROP|PUSHT ASSERT|\
    PUSHT bytes ASSERTMSG|two NEWBUFFER DROP|buffer two bytes two two MEMCPY|bytes two PICKITEM DROP|\
    buffer two two SETITEM|buffer CONVERT ByteString DROP|bytes CONVERT Buffer DROP|\
    short CONVERT Integer DROP|bytes CONVERT Integer DROP|int CONVERT ByteString DROP|\
    array CONVERT Struct DROP|struct struct EQUAL DROP|array array EQUAL DROP|NEWARRAY0 DROP|\
    two NEWARRAY_T Integer DROP|int int PUSH2 PACKSTRUCT DROP|int two PUSH1 PACKMAP DROP|\
    array SIZE DROP|array int APPEND array POPITEM DROP|array REVERSEITEMS|\
    NEWARRAY0 DUP CLEARITEMS DROP|int CALL @method DROP|array CALL @method DROP|PUSHA @empty CALLA|\
    TRY @a$ 0 ENDTRY @a$ a$:|TRY 0 @a$ ENDTRY @b$ a$: ENDFINALLY b$:|\
    TRY @a$ 0 bytes THROW a$: DROP ENDTRY @b$ b$:";

const LEGACY: &str = "int DUPFROMALTSTACK PUSH9 PUSH2 ROLL SETITEM|int TOALTSTACK FROMALTSTACK DROP|\
    int int PUSH1 XSWAP DROP DROP|int int two XTUCK DROP DROP DROP|int THROWIFNOT|\
    array ARRAYSIZE DROP|array REVERSE|CALL_I 0 0 @empty|bytes SHA256 DROP";

fn script(dialect: Dialect, body: &str) -> Result<Script> {
    let is_n3 = dialect == Dialect::N3;
    let load = |at| match is_n3 {
        true => format!("LDLOC {at}"),
        false => format!("DUPFROMALTSTACK PUSH {at} PICKITEM"),
    };
    let word = |word: &str| match OPERANDS.iter().position(|(name, _)| *name == word) {
        Some(at) => load(at),
        None if is_n3 && word == "CALL" => "CALL_L".to_owned(),
        None => word.to_owned(),
    };
    let body = body.split(' ').map(word).collect::<Vec<_>>().join(" ");
    let mut text =
        if is_n3 { "INITSSLOT 1 INITSLOT 10 0\n" } else { "PUSH10 NEWARRAY TOALTSTACK\n" }
            .to_owned();
    for (at, (name, push)) in OPERANDS.into_iter().enumerate() {
        text += &match (is_n3, name) {
            (true, "buffer") => format!("{push} CONVERT Buffer STLOC {at}\n"),
            (true, _) => format!("{push} STLOC {at}\n"),
            (false, _) => format!("{push} DUPFROMALTSTACK PUSH {at} ROT SETITEM\n"),
        };
    }
    text += &format!("PUSH {ITERATIONS} again:\n");
    text.extend((0..COPIES).map(|copy| body.replace('$', &copy.to_string()) + "\n"));
    text += match is_n3 {
        true => "DEC DUP JMPIF_L @again empty: RET method: INITSLOT 1 1 LDARG0 RET",
        false => "DEC DUP JMPIF @again empty: RET",
    };
    Ok(assemble(dialect, &text)?.into())
}

/// Nanoseconds for one copy of the body, on pila and, for N3, on neo-go.
fn measure(dialect: Dialect, body: &str, node: &Node) -> Result<(f64, f64)> {
    let script = script(dialect, body)?;
    let vm = run_pila(dialect, &script);
    ensure!(vm.state() == State::Halted, "it faults: {:?}", vm.fault());
    let (mut own, mut theirs) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..ROUNDS {
        own = own.min(time(|| run_pila(dialect, &script))?);
        if dialect == Dialect::N3 {
            let (answer, time) = node.invoke(&script, &[])?;
            let gas = vm.gas_consumed().to_string();
            ensure!(answer["state"] == "HALT" && answer["gasconsumed"] == gas, "neo-go: {answer}");
            theirs = theirs.min(time);
        }
    }
    let count = (ITERATIONS * COPIES) as f64;
    Ok((own / count, theirs / count))
}

pub(crate) fn run(word: &str, neo_go: &Path) -> Result<()> {
    let node = Node::start(neo_go)?;
    let measure_all = |dialect, own: &'static str| {
        let bodies = SHARED.split('|').chain(own.split('|')).filter(|body| body.contains(word));
        let row = |body| Ok((body, measure(dialect, body, &node).context(body)?));
        bodies.map(row).collect::<Result<Vec<_>>>()
    };
    let mut rows = measure_all(Dialect::N3, N3)?;
    rows.sort_by(|(_, a), (_, b)| (a.1 / a.0).total_cmp(&(b.1 / b.0)));
    println!("| N3 | neo-go, ns | pila, ns | speed |\n|---|--:|--:|--:|");
    for (body, (own, theirs)) in &rows {
        println!("| `{body}` | {theirs:.0} | {own:.1} | {:.1} |", theirs / own);
    }
    let speeds: Vec<_> = rows.iter().map(|(_, (own, theirs))| theirs / own).collect();
    println!("| Geometric mean of {} | | | {:.1} |", rows.len(), geometric_mean(&speeds));

    let mut rows = measure_all(Dialect::Legacy, LEGACY)?;
    rows.sort_by(|(_, a), (_, b)| b.0.total_cmp(&a.0));
    println!("\n| Legacy | pila, ns |\n|---|--:|");
    rows.iter().for_each(|(body, (own, _))| println!("| `{body}` | {own:.1} |"));
    Ok(())
}
