//! Random scripts for both machines. The debugger's tests use this too.

use fastrand::Rng;
use pila_neovm::{
    Machine, Script, State,
    format::{Dialect, asm::assemble},
    legacy, n3,
};

/// Snippets of assembly. `?` is replaced by a constant, and `$` by a number that makes the
/// snippet's labels unique.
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

/// Appends random snippets, keeping each but the last only if the script still halts. Most scripts
/// then loop until the stack or the GAS limit stops them.
pub fn script(seed: u64, dialect: Dialect) -> Script {
    let rng = &mut Rng::with_seed(seed);
    let mut text = if dialect == Dialect::N3 {
        "PUSH7 INITSLOT 2 1 INITSSLOT 1\n"
    } else {
        "PUSH2 NEWARRAY TOALTSTACK\n"
    }
    .to_owned();
    let count = rng.usize(5..80);
    let loop_start = rng.usize(..60);
    for number in 0..count {
        text += if number == loop_start { "again:\n" } else { "" };
        let longer = text.clone() + &piece(rng, dialect, number);
        if rng.usize(..4 * count) == 0 || halts(dialect, assemble(dialect, &longer).unwrap().into())
        {
            text = longer;
        }
    }
    let jump = if dialect == Dialect::N3 { "JMP_L @again" } else { "JMP @again" };
    assemble(dialect, &(text + if loop_start < count { jump } else { "" })).unwrap().into()
}

fn halts(dialect: Dialect, script: Script) -> bool {
    fn steps_to_halt<H>(mut vm: impl Machine<H>, mut host: H) -> bool {
        while vm.step_into(&mut host) == State::Running {}
        vm.state() == State::Halted
    }
    if dialect == Dialect::Legacy {
        let mut vm = legacy::Vm::new(u64::MAX);
        vm.load(script);
        return steps_to_halt(vm, legacy::BasicHost::default());
    }
    let mut vm = n3::Vm::new(n3::Rules::default(), u64::MAX);
    vm.load(script);
    steps_to_halt(vm, n3::NoServices)
}
