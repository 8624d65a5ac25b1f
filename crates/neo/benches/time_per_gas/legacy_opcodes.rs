//! The cases of Legacy's opcodes.

use crate::{
    case::{Case, case, push},
    legacy_chain::{Legacy, key},
};

/// Assembly that leaves `2^doublings` copies of a byte.
pub fn doubled(byte: u8, doublings: usize) -> String {
    format!("{} {}", push(&[byte]), "DUP CAT ".repeat(doublings))
}

/// A byte string of the greatest length.
pub fn megabyte(byte: u8) -> String {
    doubled(byte, 20)
}

/// A map of the most entries.
pub fn full_map() -> String {
    let entries: String =
        (0..1_024).map(|at| format!("DUP PUSH \"{at:0100}\" PUSH1 SETITEM ")).collect();
    format!("NEWMAP {entries}")
}

pub fn packed(piece: &str, count: usize) -> String {
    format!("{} PUSH {count} PACK", format!("{piece} ").repeat(count))
}

/// Arrays that take the count of items to its limit, and that each new count must open.
pub fn ballast() -> String {
    format!("{0} {0}", packed("PUSH0 NEWARRAY", 1_000))
}

pub fn cases(chain: &Legacy) -> Vec<Case> {
    [
        pushes(),
        control(chain),
        stack(),
        bytes_and_numbers(),
        signatures(),
        compounds(),
        comparisons(),
    ]
    .concat()
}

/// Pushes are free, and one `DROP` or return pays for each. [`control`] has the returns.
fn pushes() -> Vec<Case> {
    let mut pushes: Vec<String> = vec!["PUSHM1".to_owned()];
    pushes.extend((0..=16).map(|value| format!("PUSH{value}")));
    pushes.extend(
        (1..=75).map(|len| push(&vec![7; len]).replace("PUSH", &format!("PUSHBYTES{len}"))),
    );
    pushes.extend(
        [(1, 255), (2, 32_000), (4, 32_000)]
            .map(|(size, len)| push(&vec![7; len]).replace("PUSH", &format!("PUSHDATA{size}"))),
    );
    let subject = |push: &str| push.split(' ').next().unwrap_or_default().to_owned();
    pushes.iter().map(|push| case(&subject(push), "", "", &format!("{push} DROP"))).collect()
}

fn control(chain: &Legacy) -> Vec<Case> {
    let mut cases = vec![
        case("NOP", "the longest jump", "", &"NOP ".repeat(32_000)),
        case("JMP", "", "", "JMP @next$ next$:"),
        case("JMPIF", "", &megabyte(0), "DUP JMPIF @next$ next$:"),
        case("JMPIFNOT", "", &megabyte(0), "DUP JMPIFNOT @next$ next$:"),
        case("THROWIFNOT", "", &megabyte(0), "DUP THROWIFNOT"),
        case("THROW", "", "", "THROW").faulting("threw"),
        case("CALL", "", &format!("{} JMP @again method: RET", ballast()), "CALL @method"),
        case(
            "SYSCALL",
            "a new count of the most items",
            &ballast(),
            "SYSCALL System.Runtime.Platform DROP",
        ),
    ];
    for &(what, hash) in &chain.free_work {
        let operand = hash.to_string();
        let pushed = push(&hash.0);
        // An isolated call that returns nothing drops all that the callee pushed.
        let isolated = |name: &str, body: &str| {
            case(name, what, &format!("JMP @again method: {body} RET"), "CALL_I 0 0 @method")
        };
        cases.extend([
            case("CALL_E", what, "", &format!("CALL_E 0 0 {operand}")),
            case("CALL_ED", what, "", &format!("{pushed} CALL_ED 0 0")),
            isolated("CALL_I", &format!("CALL_ET 0 0 {operand}")),
            isolated("CALL_ET", &format!("CALL_ET 0 0 {operand}")),
            isolated("CALL_EDT", &format!("{pushed} CALL_EDT 0 0")),
            isolated("APPCALL", &format!("APPCALL {operand}")),
            isolated("RET", &format!("APPCALL {operand}")),
            case(
                "TAILCALL",
                what,
                &format!("JMP @again method: CALL @tail RET tail: TAILCALL {operand}"),
                "CALL_I 0 0 @method",
            ),
        ]);
    }
    cases
}

fn stack() -> Vec<Case> {
    let full = "PUSH1 ".repeat(2_040);
    let bodies = [
        ("DEPTH", "DEPTH DROP"),
        ("DROP", "DUP DROP"),
        ("DUP", "DUP DROP"),
        ("NIP", "DUP NIP"),
        ("OVER", "OVER DROP"),
        ("TUCK", "TUCK DROP"),
        ("SWAP", "SWAP"),
        ("ROT", "ROT"),
        ("PICK", "PUSH 2039 PICK DROP"),
        ("ROLL", "PUSH 2039 ROLL"),
        ("XSWAP", "PUSH 2039 XSWAP"),
        ("XDROP", "PUSH1 PUSH 2040 XDROP"),
        ("XTUCK", "PUSH 2040 XTUCK DROP"),
        ("TOALTSTACK", "TOALTSTACK FROMALTSTACK"),
        ("FROMALTSTACK", "TOALTSTACK FROMALTSTACK"),
        ("DUPFROMALTSTACK", "TOALTSTACK DUPFROMALTSTACK FROMALTSTACK DROP"),
    ];
    let mut cases: Vec<_> =
        bodies.map(|(name, body)| case(name, "a full stack", &full, body)).into();
    // Copies of an array go uncounted, and are compared and collected at their true size.
    let uncounted =
        format!("PUSH 1000 NEWARRAY {} PUSH 1000 PACK", "DUP NEWSTRUCT SWAP ".repeat(1_000));
    cases.push(case(
        "DUP",
        "with a million uncounted items",
        &format!("{uncounted} {}", megabyte(7)),
        "DUP INVERT DROP",
    ));
    cases.push(case("ROLL", "a depth written in a megabyte", &megabyte(0), "DUP ROLL"));
    cases
}

fn bytes_and_numbers() -> Vec<Case> {
    let operate = |name: &str, what: &str, operands: &[&str]| {
        let copies = ["DUP", "OVER OVER", "PUSH2 PICK PUSH2 PICK PUSH2 PICK"][operands.len() - 1];
        case(name, what, &operands.join(" "), &format!("{copies} {name} DROP"))
    };
    let large = megabyte(0x87);
    let padded = megabyte(0xff);
    let half = doubled(7, 19);
    let mut cases = vec![
        operate("CAT", "a megabyte", &[&half, &half]),
        operate("SUBSTR", "a megabyte", &[&large, "PUSH1", "PUSH 1048575"]),
        operate("LEFT", "a megabyte", &[&large, "PUSH 1048575"]),
        operate("RIGHT", "a megabyte", &[&large, "PUSH 1048575"]),
    ];
    for (what, number) in [("a megabyte", &large), ("-1 written in a megabyte", &padded)] {
        let unary = "SIZE INVERT SIGN NEGATE ABS NOT NZ SHA1 SHA256 HASH160 HASH256".split(' ');
        let binary =
            "AND OR XOR BOOLAND BOOLOR NUMEQUAL NUMNOTEQUAL LT GT LTE GTE MIN MAX".split(' ');
        cases.extend(unary.map(|name| operate(name, what, &[number])));
        cases.extend(binary.map(|name| operate(name, what, &[number, number])));
        cases.push(operate("WITHIN", what, &[number, number, number]));
    }
    for name in ["INVERT", "NEGATE", "SHA1"] {
        cases.push(case(name, "its own result", &large, name));
    }
    let what = "-1 written in a megabyte";
    cases.extend(["INC", "DEC"].map(|name| operate(name, what, &[&padded])));
    cases.extend(
        "ADD SUB MUL DIV MOD SHL SHR"
            .split(' ')
            .map(|name| operate(name, what, &[&padded, &padded])),
    );
    cases
}

fn signatures() -> Vec<Case> {
    let public = push(key().public().as_bytes());
    let signature = push(&key().sign(b"another message"));
    let lists = format!("{signature} PUSH1 PACK {}", packed(&public, 4));
    vec![
        case("CHECKSIG", "", "", &format!("{signature} {public} CHECKSIG DROP")),
        case(
            "VERIFY",
            "a megabyte",
            &megabyte(7),
            &format!("DUP {signature} {public} VERIFY DROP"),
        ),
        case("CHECKMULTISIG", "", &lists, "OVER OVER CHECKMULTISIG DROP"),
    ]
}

fn compounds() -> Vec<Case> {
    let array = packed("PUSH0 NEWARRAY", 1_000);
    // A struct that holds one struct of structs many times over has nearly the most that may be copied.
    let structs = format!(
        "{} NEWSTRUCT {} PUSH 126 PACK NEWSTRUCT",
        packed("PUSH0 NEWSTRUCT", 128),
        "DUP ".repeat(125)
    );
    let rows = format!(
        "PUSH 700 NEWARRAY {} DROP PUSH 300 PACK NEWSTRUCT",
        "DUP NEWSTRUCT SWAP ".repeat(300)
    );
    let long_key = format!(
        "{} NEWMAP DUP PUSH2 PICK DUP PUSH1 LEFT SWAP PUSH 1048575 RIGHT CAT PUSH1 SETITEM",
        megabyte(7)
    );
    vec![
        case("ARRAYSIZE", "", &ballast(), "DUP ARRAYSIZE DROP"),
        case("PACK", "the most items", &array, "UNPACK PACK"),
        case("UNPACK", "the most items", &ballast(), "UNPACK PACK"),
        case("NEWARRAY", "the longest", &array, "PUSH 1024 NEWARRAY DROP"),
        case("NEWSTRUCT", "a copy of the longest", &array, "DUP NEWSTRUCT DROP"),
        case("NEWMAP", "", &ballast(), "NEWMAP DROP"),
        case("PICKITEM", "the longest key", &long_key, "OVER OVER SWAP PICKITEM DROP"),
        case("HASKEY", "the longest key", &long_key, "OVER OVER SWAP HASKEY DROP"),
        case("SETITEM", "the longest key", &long_key, "OVER OVER SWAP PUSH1 SETITEM"),
        case("SETITEM", "a new count of the most items", &ballast(), "DUP PUSH0 PUSH1 SETITEM"),
        case("SETITEM", "the largest struct", &structs, "PUSH1 NEWARRAY PUSH0 PUSH2 PICK SETITEM"),
        case("APPEND", "the largest struct", &structs, "PUSH0 NEWARRAY OVER APPEND"),
        case(
            "EQUAL",
            "structs of 210,000 fields that change in between",
            &format!("{rows} {rows}"),
            "DUP REVERSE OVER OVER EQUAL DROP",
        ),
        case("REVERSE", "the longest", &ballast(), "DUP REVERSE"),
        case(
            "REMOVE",
            "the longest key",
            &format!("{} {}", megabyte(7), full_map()),
            "OVER OVER SWAP REMOVE",
        ),
        case(
            "KEYS",
            "the most keys",
            &format!(
                "{} DUP PUSH \"{:0100}\" REMOVE DUP PUSH \"{:0100}\" REMOVE",
                full_map(),
                0,
                1
            ),
            "DUP KEYS DROP",
        ),
        case("VALUES", "1,000 structs", &packed("PUSH0 NEWSTRUCT", 1_000), "DUP VALUES DROP"),
    ]
}

fn comparisons() -> Vec<Case> {
    // Each field is a copy of its own, so none is equal to another by identity.
    let long_fields = format!(
        "{} {} DROP PUSH 16 PACK NEWSTRUCT",
        megabyte(7),
        "DUP PUSH 1048576 LEFT SWAP ".repeat(16)
    );
    let rows = format!(
        "{} DROP PUSH 250 PACK NEWSTRUCT",
        packed("PUSH \"ab\"", 700) + &" DUP NEWSTRUCT SWAP".repeat(250)
    );
    let operands = [
        ("a megabyte", megabyte(7)),
        ("structs of 16 megabytes", long_fields),
        ("structs of 175,000 fields", rows),
    ];
    operands
        .map(|(what, operand)| {
            case("EQUAL", what, &format!("{operand} {operand}"), "OVER OVER EQUAL DROP")
        })
        .into()
}
