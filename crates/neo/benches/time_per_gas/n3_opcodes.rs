//! The cases of N3's opcodes.

use std::time::Duration;

use pila_neo_format::Dialect;

use crate::case::{Case, case, push};

/// The largest integer, and others of 32 bytes with no short cut in dividing or inverting them.
const MAX: &str =
    "PUSH 57896044618658097711785492504343953926634992332820282019728792003956564819967";
const PRIME: &str =
    "PUSH 57896044618658097711785492504343953926634992332820282019728792003956564819949";
const WIDE: &str =
    "PUSH 23456789012345678901234567890123456789012345678901234567890123456789012345677";
const HALF: &str = "PUSH 160141183460469231731687303715884105727";

pub const LONGEST_BUFFER: &str = "PUSH 131070 NEWBUFFER";

/// Repeats a piece of assembly and packs what it leaves.
pub fn packed(piece: &str, count: usize, pack: &str) -> String {
    format!("{} PUSH {count} {pack}", format!("{piece} ").repeat(count))
}

/// An array of arrays, with nearly as many items as the machine allows.
pub fn wide_array() -> String {
    packed("NEWARRAY0", 2_000, "PACK")
}

/// Arrays nested as deeply as the machine allows.
fn deep_array() -> String {
    format!("NEWARRAY0 {}", "PUSH1 PACK ".repeat(2_000))
}

/// A map of `count` keys of the greatest length.
pub fn map(count: usize, value: &str) -> String {
    let entries: String = (0..count).map(|at| format!("{value} PUSH \"{at:064}\" ")).collect();
    format!("{entries} PUSH {count} PACKMAP")
}

/// As many distinct objects on the stack as leave room for a few operands. The collector visits each.
fn full_stack() -> String {
    "PUSH \"ab\" PUSH1 LEFT ".repeat(2_030)
}

/// A buffer of the greatest length, of characters that take longest to check.
pub fn longest_text() -> String {
    format!("{} DUP CAT", push("é€a😀".repeat(6_553).as_bytes()))
}

pub fn cases() -> Vec<Case> {
    [pushes(), control(), stack_and_slots(), bytes(), numbers(), compounds(), comparisons()]
        .concat()
}

fn pushes() -> Vec<Case> {
    let mut pushes: Vec<String> =
        ["PUSHT", "PUSHF", "PUSHNULL", "PUSHM1", "PUSHA @again"].map(Into::into).into();
    pushes.extend((0..=16).map(|value| format!("PUSH{value}")));
    pushes.extend([8, 16, 32, 64].map(|bits| format!("PUSHINT{bits} 100")));
    pushes.extend([HALF.replace("PUSH", "PUSHINT128"), MAX.replace("PUSH", "PUSHINT256")]);
    pushes.extend(
        [(1, 255), (2, 65_535), (4, 100_000)]
            .map(|(size, len)| push(&vec![7; len]).replace("PUSH", &format!("PUSHDATA{size}"))),
    );
    let subject = |push: &str| push.split(' ').next().unwrap_or_default().to_owned();
    pushes
        .iter()
        .map(|push| case(&subject(push), "", &full_stack(), &format!("{push} DROP")))
        .collect()
}

fn control() -> Vec<Case> {
    let mut cases =
        vec![case("NOP", "", "", "NOP"), case("ASSERT", "32 bytes", &push(&[1; 32]), "DUP ASSERT")];
    for long in ["", "_L"] {
        let jump = |name: &str, operands: &str| {
            let name = format!("{name}{long}");
            case(
                &name,
                "",
                &format!("{0} {0}", push(&[1; 32])),
                &format!("{operands} {name} @next$ next$:"),
            )
        };
        cases.extend([jump("JMP", ""), jump("JMPIF", "DUP"), jump("JMPIFNOT", "DUP")]);
        cases.extend(
            ["JMPEQ", "JMPNE", "JMPGT", "JMPGE", "JMPLT", "JMPLE"]
                .map(|name| jump(name, "OVER OVER")),
        );
        let (call, begin, end) =
            (format!("CALL{long}"), format!("TRY{long}"), format!("ENDTRY{long}"));
        cases.push(case(&call, "", "JMP @again method: RET", &format!("{call} @method")));
        let body = format!("{begin} 0 @finally$ {end} @next$ finally$: ENDFINALLY next$:");
        cases.extend([&begin, &end, "ENDFINALLY"].map(|name| case(name, "", &full_stack(), &body)));
    }
    let throw = "TRY @caught$ 0 THROW caught$: ENDTRY @next$ next$:";
    let through_finally =
        "TRY @caught$ 0 TRY 0 @finally$ THROW finally$: ENDFINALLY caught$: ENDTRY @next$ next$:";
    let methods = "JMP @again method: INITSLOT 1 1 LDARG0 STLOC0 LDLOC0 RET";
    cases.extend([
        case("CALLA", "", "JMP @again method: RET", "PUSHA @method CALLA"),
        case(
            "RET",
            "the only reference to a large array",
            &format!("{} {methods}", wide_array()),
            "CALL @method",
        ),
        case("INITSLOT", "the most slots", "JMP @again method: INITSLOT 255 0 RET", "CALL @method"),
        case("THROW", "a wide array", &wide_array(), throw),
        case("THROW", "a wide array, through finally", &wide_array(), through_finally),
        case("THROW", "a deep array, through finally", &deep_array(), through_finally),
        case("ASSERTMSG", "the longest message", &longest_text(), "PUSHT OVER ASSERTMSG"),
        case(
            "ASSERTMSG",
            "a short message",
            &push("é€a😀".repeat(12).as_bytes()),
            "PUSHT OVER ASSERTMSG",
        ),
        case(
            "ASSERTMSG",
            "a new message each time",
            &longest_text(),
            "PUSHT OVER PUSH 131060 LEFT ASSERTMSG",
        ),
        case("ABORT", "", "", "ABORT").faulting("aborted"),
        case("ABORTMSG", "", &longest_text(), "ABORTMSG").faulting("aborted"),
    ]);
    cases
}

fn stack_and_slots() -> Vec<Case> {
    let array = wide_array();
    let under_others = format!("{array} PUSH1 PUSH1 PUSH1");
    let mut cases: Vec<_> = ["SWAP", "ROT", "REVERSE3", "REVERSE4"]
        .map(|name| case(name, "", &under_others, name))
        .into();
    cases.extend([
        case("DEPTH", "", &full_stack(), "DEPTH DROP"),
        case("DUP", "", &array, "DUP DROP"),
        case("DROP", "a new array", "", "PUSH 2040 NEWARRAY DROP"),
        case("NIP", "", &array, "DUP NIP"),
        case("OVER", "", &format!("{array} PUSH1"), "OVER DROP"),
        case("TUCK", "", &format!("{array} DUP"), "TUCK DROP"),
        case("PICK", "the deepest", &full_stack(), "PUSH 2029 PICK DROP"),
        case("XDROP", "the deepest", &full_stack(), "PUSH1 PUSH 2030 XDROP"),
        case("ROLL", "the deepest", &full_stack(), "PUSH 2029 ROLL"),
        case(
            "ROLL",
            "the only reference to a large array",
            &format!("{array} PUSH1"),
            "PUSH1 ROLL",
        ),
        case("REVERSEN", "a full stack", &full_stack(), "PUSH 2030 REVERSEN"),
        case("CLEAR", "a full stack", "", "PUSH 2040 NEWARRAY UNPACK CLEAR"),
    ]);
    for (load, store) in [("LDSFLD", "STSFLD"), ("LDLOC", "STLOC"), ("LDARG", "STARG")] {
        for slot in ["0", "1", "2", "3", "4", "5", "6", " 7"] {
            let setup =
                format!("INITSSLOT 8 {} INITSLOT 8 8 {array} {store}{slot}", "PUSH0 ".repeat(8));
            let body = format!("{load}{slot} PUSHNULL {store}{slot} {store}{slot}");
            let subject = |name| format!("{name}{}", slot.trim_start_matches(" 7"));
            cases.extend(
                [load, store]
                    .map(|name| case(&subject(name), "moving a large array", &setup, &body)),
            );
        }
    }
    let script =
        pila_neo_format::asm::assemble(Dialect::N3, "INITSSLOT 255").expect("it is assembly");
    let load = "NEWARRAY0 PUSH0 PUSH2 PICK SYSCALL System.Runtime.LoadScript DROP";
    cases.push(case("INITSSLOT", "the most slots", &push(&script), load));
    cases
}

fn bytes() -> Vec<Case> {
    let buffer = format!("{} {LONGEST_BUFFER}", full_stack());
    vec![
        case("NEWBUFFER", "the longest", &full_stack(), &format!("{LONGEST_BUFFER} DROP")),
        case("MEMCPY", "the longest", &buffer, "DUP PUSH0 OVER PUSH0 PUSH 131070 MEMCPY"),
        case(
            "CAT",
            "the longest",
            &format!("{} PUSH 65535 NEWBUFFER", full_stack()),
            "DUP DUP CAT DROP",
        ),
        case("SUBSTR", "the longest", &buffer, "DUP PUSH1 PUSH 131069 SUBSTR DROP"),
        case("LEFT", "the longest", &buffer, "DUP PUSH 131069 LEFT DROP"),
        case("RIGHT", "the longest", &buffer, "DUP PUSH 131069 RIGHT DROP"),
        case("REVERSEITEMS", "the longest buffer", &buffer, "DUP REVERSEITEMS"),
        case("CONVERT", "the longest buffer", &buffer, "DUP CONVERT ByteString DROP"),
    ]
}

fn numbers() -> Vec<Case> {
    let operate = |name: &str, operands: &[&str]| {
        let copies = ["DUP", "OVER OVER", "PUSH2 PICK PUSH2 PICK PUSH2 PICK"][operands.len() - 1];
        let setup = format!("{} {}", full_stack(), operands.join(" "));
        case(name, "", &setup, &format!("{copies} {name} DROP"))
    };
    let unary = "INVERT SIGN ABS NEGATE INC DEC SQRT NOT NZ".split(' ');
    let binary =
        "AND OR XOR ADD SUB DIV MOD BOOLAND BOOLOR NUMEQUAL NUMNOTEQUAL LT LE GT GE MIN MAX"
            .split(' ');
    let mut cases: Vec<_> = unary.map(|name| operate(name, &[WIDE])).collect();
    cases.extend(binary.map(|name| operate(name, &[WIDE, HALF])));
    cases.extend([
        operate("MUL", &[HALF, HALF]),
        operate("SHL", &[HALF, "PUSH 100"]),
        operate("SHR", &[WIDE, "PUSH 100"]),
        operate("POW", &["PUSH -2", "PUSH 255"]),
        operate("WITHIN", &[WIDE, HALF, MAX]),
        operate("MODMUL", &[WIDE, MAX, PRIME]),
        Case { operands: "a short modulus".into(), ..operate("MODMUL", &[WIDE, MAX, HALF]) },
        operate("MODPOW", &[WIDE, MAX, PRIME]),
        Case { operands: "an inverse".into(), ..operate("MODPOW", &[WIDE, "PUSHM1", PRIME]) },
    ]);
    cases
}

fn compounds() -> Vec<Case> {
    let array = wide_array();
    let structs = packed("NEWSTRUCT0", 1_000, "PACKSTRUCT");
    let key = format!("PUSH \"{:064}\"", 5);
    let catching = |body: &str| format!("TRY @caught$ 0 {body} caught$: DROP ENDTRY @next$ next$:");
    let emptying = |body: &str| {
        format!("PUSH 2030 NEWARRAY more$: {} DUP SIZE JMPIF @more$ DROP", body.repeat(10))
    };
    let mut cases: Vec<_> = ["NEWARRAY0", "NEWSTRUCT0", "NEWMAP"]
        .map(|name| case(name, "", &full_stack(), &format!("{name} DROP")))
        .into();
    cases.extend([
        case("NEWARRAY", "the longest", "", "PUSH 2040 NEWARRAY DROP"),
        case("NEWARRAY_T", "the longest", "", "PUSH 2040 NEWARRAY_T ByteString DROP"),
        case("NEWSTRUCT", "the longest", "", "PUSH 2040 NEWSTRUCT DROP"),
        case("PACK", "2,000 arrays", &array, "UNPACK PACK"),
        case("PACKSTRUCT", "2,000 arrays", &array, "UNPACK PACKSTRUCT"),
        case("PACKMAP", "the most keys", &map(1_000, "NEWMAP"), "UNPACK PACKMAP"),
        case("UNPACK", "1,000 arrays", &packed("NEWARRAY0", 1_000, "PACK"), "DUP UNPACK PACK DROP"),
        case("SIZE", "", &array, "DUP SIZE DROP"),
        case("ISNULL", "", &array, "DUP ISNULL DROP"),
        case("ISTYPE", "", &array, "DUP ISTYPE InteropInterface DROP"),
        case("HASKEY", "the longest key", &map(1_000, "PUSH1"), &format!("DUP {key} HASKEY DROP")),
        case("KEYS", "the most keys", &map(678, "NEWMAP"), "DUP KEYS DROP"),
        case(
            "KEYS",
            "after a removal",
            &format!("{} DUP {key} REMOVE", map(678, "NEWMAP")),
            "DUP KEYS DROP",
        ),
        case("KEYS", "between removals", &map(400, "PUSH1"), "DUP UNPACK PACKMAP more$: DUP DUP KEYS PUSH0 PICKITEM REMOVE DUP SIZE JMPIF @more$ DROP"),
case("VALUES", "1,000 structs", &structs, "DUP VALUES DROP"),
        case(
            "PICKITEM",
            "the only reference to a large array",
            &format!("{array} PUSH1 PACK"),
            "DUP PUSH0 PICKITEM DROP",
        ),
        case("PICKITEM", "down a deep array", &deep_array(), "PUSH0 PICKITEM PUSH1 PACK"),
        case(
            "PICKITEM",
            "a missing key",
            &map(1_000, "PUSH1"),
            &catching(&format!("DUP {} PICKITEM", push(&[0xff; 64]))),
        ),
        case("PICKITEM", "the largest index", &array, &catching(&format!("DUP {MAX} PICKITEM"))),
        case("APPEND", "1,000 structs", &structs, "NEWARRAY0 OVER APPEND"),
        case(
            "SETITEM",
            "1,000 structs",
            &format!("{structs} PUSH1 NEWARRAY"),
            "DUP PUSH0 PUSH3 PICK SETITEM",
        ),
        case("REVERSEITEMS", "the longest array", &array, "DUP REVERSEITEMS"),
        case("REMOVE", "the first of many", "", &emptying("DUP PUSH0 REMOVE ")),
        case("POPITEM", "", "", &emptying("DUP POPITEM DROP ")),
        case("CLEARITEMS", "the longest array", "", "PUSH 2040 NEWARRAY CLEARITEMS"),
        case("CONVERT", "2,000 arrays", &array, "CONVERT Struct CONVERT Array"),
    ]);
    cases
}

fn comparisons() -> Vec<Case> {
    // Each level holds the one below twice, so few items make the most pairs that may be compared.
    let shared = format!("NEWSTRUCT0 {}", "DUP PUSH2 PACKSTRUCT ".repeat(10));
    let operands = [
        ("the longest byte strings", "PUSH 65536 NEWBUFFER CONVERT ByteString".to_owned()),
        ("flat structs", "PUSH 1000 NEWSTRUCT".to_owned()),
        ("structs of structs", packed("NEWSTRUCT0", 1_000, "PACKSTRUCT")),
        ("structs with shared parts", shared),
        (
            "structs of byte strings",
            packed("PUSH 64 NEWBUFFER CONVERT ByteString", 1_000, "PACKSTRUCT"),
        ),
        (
            "structs of a few long byte strings",
            packed("PUSH 4000 NEWBUFFER CONVERT ByteString", 16, "PACKSTRUCT"),
        ),
    ];
    let compare = |name| {
        operands.iter().map(move |(what, operand)| {
            case(name, what, &format!("{operand} {operand}"), &format!("OVER OVER {name} DROP"))
        })
    };
    ["EQUAL", "NOTEQUAL"]
        .into_iter()
        .flat_map(compare)
        .chain([comparison_after_changes()])
        .collect()
}

/// Both operands lose a field before each comparison, so that none can be remembered.
fn comparison_after_changes() -> Case {
    let shared = format!("NEWSTRUCT0 {}", "DUP PUSH2 PACKSTRUCT ".repeat(9));
    let setup = format!("INITSSLOT 6 {shared} STSFLD0 {shared} STSFLD1");
    let body = "PUSH 900 NEWSTRUCT DUP STSFLD2 LDSFLD0 PUSH2 PACKSTRUCT STSFLD4 \
        PUSH 900 NEWSTRUCT DUP STSFLD3 LDSFLD1 PUSH2 PACKSTRUCT STSFLD5 \
        more$: LDSFLD2 PUSH0 REMOVE LDSFLD3 PUSH0 REMOVE LDSFLD4 LDSFLD5 EQUAL DROP LDSFLD2 SIZE JMPIF @more$";
    let case = case("EQUAL", "mixed with REMOVE on both structs", &setup, body);
    Case { own_limit: Some(Duration::from_millis(400)), ..case }
}
