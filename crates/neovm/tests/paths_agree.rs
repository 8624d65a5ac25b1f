//! On generated scripts, the tuned path and stepping come to the same: state, fault, stacks, GAS,
//! steps and N3's count of items.
//!
//! `PROPTEST_CASES` sets the number of scripts for a longer search.

use fastrand::Rng;
use pila_neovm::{
    Inspect, Item, Machine, Script, State, View,
    format::{Dialect, asm::assemble},
    legacy, n3,
};
use proptest::{prelude::*, test_runner::RngSeed};

/// `?` stands for a constant, and `$` for a number that makes the piece's labels its own.
const SHARED: &str = "?|?|?|? ADD|? SUB|? MUL|? DIV|? MOD|? SHL|? SHR|? AND|? LT|? NUMEQUAL|? EQUAL|? MIN|ADD|SUB|MUL|DIV|MOD|OR|XOR|SHL|SHR|MAX|\
    INC|DEC|NEGATE|ABS|SIGN|INVERT|NOT|NZ|BOOLAND|BOOLOR|LT|GT|NUMNOTEQUAL|WITHIN|EQUAL|DUP|DUP|OVER|SWAP|ROT|TUCK|SWAP OVER|NIP|DROP|DROP|DEPTH|NOP|\
    PUSH2 PICK|PUSH2 ROLL|CAT|SIZE|PUSH1 LEFT|PUSH1 RIGHT|PUSH0 PUSH1 SUBSTR|PUSH2 PACK|PUSH3 NEWARRAY|PUSH2 NEWSTRUCT|NEWMAP|UNPACK|\
    PUSH 1015 NEWARRAY|PUSH 1005 NEWARRAY|DUP DUP APPEND|OVER SWAP APPEND|DUP PUSH0 PICKITEM|PUSH1 PICKITEM|DUP ? PICKITEM|\
    DUP PUSH1 ? SETITEM|DUP ? ? SETITEM|OVER PUSH0 ROT SETITEM|DUP PUSH0 OVER SETITEM|DUP PUSH0 REMOVE|DUP ? HASKEY|DUP VALUES|DUP KEYS|\
    JMPIF @a$ ? a$:|DUP JMPIFNOT @a$ INC a$:|DUP ? LT JMPIF @a$ ? a$:|OVER OVER GT JMPIFNOT @a$ SWAP a$:|JMP @a$ ? a$:|\
    DUP JMPIF @a$ DUP ? a$: ADD|JMP @b$ a$: DUP RET b$: CALL @a$";

const N3: &str = "LDLOC0|LDLOC1|LDARG0|LDSFLD0|STLOC0|STLOC1|STARG0|STSFLD0|DUP STLOC1|DUP STSFLD0|LDLOC 9|REVERSE3|REVERSE4|PUSHNULL|PUSHT|\
    ISNULL|ISTYPE Integer|CONVERT ByteString|CONVERT Buffer|CONVERT Integer|CONVERT Struct|PUSH3 NEWBUFFER|NOTEQUAL|LE|GE|POW|SQRT|MODMUL|\
    DUP POPITEM|DUP CLEARITEMS|DUP REVERSEITEMS|PUSH1 PACKMAP|DUP ? JMPLT @a$ ? a$:|JMPEQ @a$ ? a$:|DUP ? JMPGE_L @a$ DEC a$:|\
    TRY @a$ 0 DUP ? PICKITEM ENDTRY @b$ a$: ENDTRY @b$ b$:|TRY @a$ @b$ DUP THROW a$: ENDTRY @c$ b$: ? ENDFINALLY c$:|\
    JMP @b$ a$: INITSLOT 1 1 LDARG0 STLOC0 LDLOC0 RET b$: PUSHA @a$ CALLA|? PICK|DEPTH DEC PICK|PICK|SIGN NZ|NOT JMPIF @a$ ? a$:|\
    JMP @b$ a$: INITSLOT 30 2 LDARG1 DUP STLOC0 LDARG0 RET b$: CALL @a$|JMP @b$ a$: INITSLOT 0 1 TRY @b$ 0 LDARG0 RET b$: CALL_L @a$|\
    JMP @b$ a$: INITSLOT 0 1 LDARG0 DUP JMPIFNOT @c$ DEC CALL @a$ c$: RET b$: ? CALL @a$|INITSLOT 1 0|\
    LDLOC0 LDLOC1|LDARG0 LDSFLD0|LDLOC1 ADD|LDARG0 INC|LDLOC0 ? MUL|LDARG0 ? ADD STARG0|LDLOC1 DEC STLOC0|LDLOC1 ? LT JMPIF @a$ ? a$:|\
    LDLOC1 LDARG0 ADD|LDARG0 LDLOC1 JMPLE @a$ ? a$:|ADD STLOC1|? MOD STARG0|LDARG0 INC DUP STARG0|LDARG0 ? ADD DUP STARG0 ? JMPLT @a$ ? a$:|\
    LDLOC1 DEC DUP STLOC1 ? JMPGE @a$ ? a$:|DUP SIGN ? JMPNE @a$ ? a$:|SIGN ? JMPGT @a$ ? a$:|SIGN ? LE|OVER SIGN|\
    DUP ? APPEND|LDLOC0 ? APPEND|NEWMAP STLOC0|NEWARRAY0 STLOC0|LDLOC0 ? ? SETITEM|LDLOC0 DUP SIZE PUSH1 SETITEM|LDLOC0 ? REMOVE|LDLOC0 ? PICKITEM|\
    PUSH 2000 NEWARRAY STSFLD0|TRY 0 @a$ ENDTRY @b$ a$: ENDFINALLY b$:|TRY 0 100|ENDTRY 100|ENDFINALLY|\
    JMP @b$ a$: INITSLOT 1 1 LDARG0 THROW b$: TRY @c$ 0 CALL @a$ c$: ENDTRY @d$ d$:|NEWMAP DUP PUSH1 ? SETITEM DUP PUSH1 PUSH3 PICK SETITEM";

const LEGACY: &str = "DUP TOALTSTACK|FROMALTSTACK|DUPFROMALTSTACK|DUPFROMALTSTACK PUSH0 PICKITEM|DUP NEWSTRUCT|DUP NEWARRAY|DUPFROMALTSTACK DUPFROMALTSTACK|DUPFROMALTSTACK ADD|DUPFROMALTSTACK ? SHL|\
    DUPFROMALTSTACK ? LT JMPIF @a$ ? a$:|DUPFROMALTSTACK DUPFROMALTSTACK ADD|DUPFROMALTSTACK DUPFROMALTSTACK GT JMPIF @a$ ? a$:|\
    ARRAYSIZE|LTE|GTE|\
    DUP REVERSE|PUSH1 XSWAP|PUSH2 XTUCK|PUSH1 XDROP|DUP THROWIFNOT|SYSCALL Neo.Runtime.Serialize|DUP SYSCALL Neo.Runtime.Notify|\
    JMP @b$ a$: DUP DUP RET b$: CALL_I 1 1 @a$";

const CONSTANTS: &str = "0|0|1|1|2|-1|5|63|64|200|256|-129|9223372036854775807|-9223372036854775808|9223372036854775808|0x|0x00|0x0180|\"abc\"|\
    57896044618658097711785492504343953926634992332820282019728792003956564819967|\
    -57896044618658097711785492504343953926634992332820282019728792003956564819968|\
    0x010000000000000000000000000000000000000000000000000000000000000000";

fn piece(rng: &mut Rng, dialect: Dialect, number: usize) -> String {
    let own = if dialect == Dialect::N3 { N3 } else { LEGACY };
    let mut piece = rng
        .choice(SHARED.split('|').chain(own.split('|')).collect::<Vec<_>>())
        .unwrap()
        .replace('$', &number.to_string());
    while piece.contains('?') {
        piece = piece.replacen(
            '?',
            &format!("PUSH {}", rng.choice(CONSTANTS.split('|').collect::<Vec<_>>()).unwrap()),
            1,
        );
    }
    piece + "\n"
}

/// Pieces are kept only if the script still halts, except for the last. Most scripts then loop, until
/// the stack's growth or GAS ends that.
fn script(seed: u64, dialect: Dialect) -> Script {
    let rng = &mut Rng::with_seed(seed);
    let mut text = if dialect == Dialect::N3 {
        "PUSH7 INITSLOT 2 1 INITSSLOT 1\n"
    } else {
        "PUSH2 NEWARRAY TOALTSTACK\n"
    }
    .to_owned();
    let (count, loop_start) = (rng.usize(5..80), rng.usize(..60));
    for number in 0..count {
        text += if number == loop_start { "again:\n" } else { "" };
        let longer = text.clone() + &piece(rng, dialect, number);
        if rng.usize(..4 * count) == 0
            || outcome(dialect, &assemble(dialect, &longer).unwrap().into(), u64::MAX, false).state
                == State::Halted
        {
            text = longer;
        }
    }
    let jump = if dialect == Dialect::N3 { "JMP_L @again" } else { "JMP @again" };
    assemble(dialect, &(text + if loop_start < count { jump } else { "" })).unwrap().into()
}

#[derive(Debug, PartialEq)]
struct Outcome {
    state: State,
    fault: Option<String>,
    gas: u64,
    steps: u64,
    count: isize,
    /// Every context's position, stacks and slots, and the results.
    contents: Vec<String>,
}

/// Handles differ between runs, so objects are numbered as they are met.
fn contents(vm: &dyn Inspect) -> Vec<String> {
    let contexts = (0..vm.depth()).filter_map(|number| vm.context(number));
    let mut lines: Vec<_> = contexts
        .clone()
        .map(|it| format!("at {} with {} items", it.position, it.stack.len()))
        .collect();
    let mut pending: Vec<Item> = contexts
        .flat_map(|it| [it.stack, it.alt_stack, it.statics, it.locals, it.arguments].concat())
        .collect();
    pending.extend(vm.results());
    let mut met = std::collections::HashMap::new();
    while let Some(item) = pending.pop() {
        let number = met.len();
        if (item.is_compound() || matches!(item, Item::Buffer(_)))
            && *met.entry(item).or_insert(number) != number
        {
            lines.push(format!("object {}", met[&item]));
            continue;
        }
        let before = pending.len();
        match vm.heap().view(item) {
            View::Array(items) | View::Struct(items) => pending.extend(items),
            View::Map(entries) => pending.extend(entries.into_iter().flat_map(<[Item; 2]>::from)),
            view => lines.push(format!("{view:?}")),
        }
        lines.push(format!("{:?} of {}", std::mem::discriminant(&item), pending.len() - before));
    }
    lines
}

fn finish<H>(vm: &mut impl Machine<H>, mut host: H, is_tuned: bool) -> Outcome {
    while (if is_tuned { vm.run(&mut host) } else { vm.step_into(&mut host) }) == State::Running {}
    let fault = vm.fault().map(ToString::to_string);
    Outcome {
        state: vm.state(),
        fault,
        gas: vm.gas_consumed(),
        steps: vm.steps(),
        count: 0,
        contents: contents(vm),
    }
}

fn outcome(dialect: Dialect, script: &Script, gas_limit: u64, is_tuned: bool) -> Outcome {
    if dialect == Dialect::Legacy {
        let mut vm = legacy::Vm::new(gas_limit);
        vm.load(script.clone());
        return finish(&mut vm, legacy::BasicHost::default(), is_tuned);
    }
    let fork =
        if script.len().is_multiple_of(4) { n3::Hardfork::Faun } else { n3::Hardfork::Gorgon };
    let mut vm = n3::Vm::new(fork.rules(), gas_limit);
    vm.load(script.clone());
    let outcome = finish(&mut vm, n3::NoServices, is_tuned);
    Outcome { count: vm.item_count(), ..outcome }
}

/// Enough for some thousands of instructions.
fn gas_for(dialect: Dialect) -> u64 {
    if dialect == Dialect::N3 { 20_000_000 } else { 500_000_000 }
}

fn config(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    }
}

fn dialects() -> impl Strategy<Value = Dialect> {
    prop_oneof![Just(Dialect::N3), Just(Dialect::Legacy)]
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn paths_agree_to_the_end(seed: u64, dialect in dialects()) {
        let script = script(seed, dialect);
        let [stepped, tuned] = [false, true].map(|is_tuned| outcome(dialect, &script, gas_for(dialect), is_tuned));
        prop_assert_eq!(stepped, tuned);
    }
}

proptest! {
    #![proptest_config(config(60))]

    /// Each run gets just the GAS that the last one lacked, so it runs out one paid instruction later.
    #[test]
    fn paths_agree_wherever_gas_runs_out(seed: u64, dialect in dialects()) {
        let (script, mut limit) = (script(seed, dialect), 0);
        for _ in 0..150 {
            let stepped = outcome(dialect, &script, limit, false);
            prop_assert_eq!(&stepped, &outcome(dialect, &script, limit, true));
            if stepped.gas <= limit {
                break;
            }
            prop_assert_eq!(&stepped, &outcome(dialect, &script, stepped.gas - 1, true));
            limit = stepped.gas;
        }
    }
}

proptest! {
    #![proptest_config(config(10_000))]

    #[test]
    fn any_bytes_halt_or_fault_alike(seed: u64, dialect in dialects()) {
        let rng = &mut Rng::with_seed(seed);
        let push = if dialect == Dialect::N3 { 0x0f..=0x14 } else { 0x51..=0x55 };
        let bytes: Script = (0..rng.usize(..40)).map(|at| if at < 8 || rng.bool() { rng.u8(push.clone()) } else { rng.u8(..) }).collect();
        prop_assert_eq!(outcome(dialect, &bytes, gas_for(dialect), false), outcome(dialect, &bytes, gas_for(dialect), true));
    }
}

/// Agreement means little unless the scripts get somewhere.
#[test]
fn generated_scripts_halt_and_reach_the_limits() {
    for dialect in [Dialect::N3, Dialect::Legacy] {
        let endings: Vec<_> = (0..100)
            .map(|seed| outcome(dialect, &script(seed, dialect), gas_for(dialect), true).fault)
            .collect();
        for ending in [None, Some("out of GAS"), Some("more than 2,048 items")] {
            assert!(
                endings.iter().any(|fault| fault.as_deref() == ending),
                "{dialect}: {ending:?}"
            );
        }
    }
}
