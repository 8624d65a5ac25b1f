//! Class files with damage that changing a few bytes at random is unlikely to do.

use pila_compiler::{Input, Options, compile};

/// The first constants of each class, from 1.
const TEXTS: [&str; 9] = [
    "Made",
    "java/lang/Object",
    "run",
    "()V",
    "Code",
    "Record",
    "AnnotationDefault",
    "RuntimeVisibleAnnotations",
    "LMade;",
];
const RETURN: u8 = 0xb1;

/// The index of the first constant that a test adds, after the texts and two classes.
const ADDED: u16 = TEXTS.len() as u16 + 3;

fn index(text: &str) -> u16 {
    TEXTS.iter().position(|it| *it == text).unwrap() as u16 + 1
}

fn shorts(numbers: &[u16]) -> Vec<u8> {
    numbers.iter().flat_map(|it| it.to_be_bytes()).collect()
}

fn text(bytes: &[u8]) -> Vec<u8> {
    [&[1], &shorts(&[bytes.len() as u16])[..], bytes].concat()
}

fn constant(tag: u8, references: &[u16]) -> Vec<u8> {
    [vec![tag], shorts(references)].concat()
}

fn sized(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

fn attribute(name: &str, body: &[u8]) -> Vec<u8> {
    [shorts(&[index(name)]), sized(body)].concat()
}

fn list(items: &[Vec<u8>]) -> Vec<u8> {
    [shorts(&[items.len() as u16]), items.concat()].concat()
}

fn code(instructions: &[u8], attributes: &[Vec<u8>]) -> Vec<u8> {
    attribute("Code", &[shorts(&[1, 0]), sized(instructions), list(&[]), list(attributes)].concat())
}

/// Compiles a class whose one method has these instructions, and these attributes besides.
fn outcome(constants: &[Vec<u8>], instructions: &[u8], attributes: &[Vec<u8>]) -> String {
    const PUBLIC: u16 = 1;
    const STATIC: u16 = 8;
    let classes = [constant(7, &[index("Made")]), constant(7, &[index("java/lang/Object")])];
    let method = [
        shorts(&[PUBLIC | STATIC, index("run"), index("()V")]),
        list(&[&[code(instructions, &[])], attributes].concat()),
    ];
    let parts = [
        shorts(&[0xcafe, 0xbabe, 0, 61, ADDED + constants.len() as u16]),
        [&TEXTS.map(|it| text(it.as_bytes()))[..], &classes, constants].concat().concat(),
        shorts(&[PUBLIC, ADDED - 2, ADDED - 1, 0, 0]),
        list(&[method.concat()]),
        list(&[]),
    ];
    let input = Input { name: "Made.class".into(), bytes: parts.concat(), symbols: None };
    match compile(&[input], Options::default()) {
        Ok(_) => "compiled".into(),
        Err(error) => error.message.replace("Made.class: it is damaged: ", ""),
    }
}

#[test]
fn constants_may_not_form_cycles_or_chains() {
    let wrong = "a constant refers to one of the wrong kind";
    let cycle = [
        constant(10, &[ADDED - 2, ADDED + 1]),
        constant(12, &[index("run"), ADDED + 2]),
        constant(12, &[index("run"), ADDED + 1]),
    ];
    assert_eq!(outcome(&cycle, &[RETURN], &[]), wrong);
    let chain: Vec<_> = (ADDED..65_000).map(|at| constant(7, &[at - 1])).collect();
    assert_eq!(outcome(&chain, &[RETURN], &[]), wrong);
}

#[test]
fn a_descriptor_may_have_only_whole_characters() {
    let with = |name: &[u8]| {
        let constants = [text(&[b"L", name, b";"].concat()), constant(12, &[index("run"), ADDED])];
        outcome(&constants, &[RETURN], &[])
    };
    let pair = b"\xed\xa1\x80\xed\xb0\x80";
    assert_eq!(with(pair), "compiled");
    for name in [&pair[..3], b"\xff", &[pair, "𠀀".as_bytes()].concat()] {
        assert_eq!(with(name), "a constant refers to one of the wrong kind", "{name:x?}");
    }
}

#[test]
fn attributes_may_nest_only_so_deep() {
    let arrays = |depth: usize| [b"[\0\x01".repeat(depth), b"[\0\0".into()].concat();
    let annotation = |depth: usize| {
        let start = shorts(&[1, index("LMade;"), 1, index("run")]);
        attribute("RuntimeVisibleAnnotations", &[start, arrays(depth)].concat())
    };
    let default = |depth: usize| attribute("AnnotationDefault", &arrays(depth));
    let nest = |depth: usize, wrap: &dyn Fn(Vec<u8>) -> Vec<u8>| {
        (0..depth.min(3_000)).fold(default(0), |inner, _| wrap(inner))
    };
    let codes = |depth: usize| nest(depth, &|inner| code(&[RETURN], &[inner]));
    let component = |inner| [shorts(&[1, index("run"), index("LMade;")]), list(&[inner])].concat();
    let records = |depth: usize| nest(depth, &|inner| attribute("Record", &component(inner)));
    for nested in [&annotation as &dyn Fn(usize) -> Vec<u8>, &default, &codes, &records] {
        assert_eq!(outcome(&[], &[RETURN], &[nested(8)]), "compiled");
        assert_eq!(
            outcome(&[], &[RETURN], &[nested(100_000)]),
            "its attributes nest more than 32 deep"
        );
    }
}

#[test]
fn switches_and_long_jumps_stay_in_their_method() {
    let (tableswitch, lookupswitch, goto_w) = (0xaa, 0xab, 0xc8);
    // A zero to switch on, and `nop`s that align the operands.
    let with = |opcode: u8, operands: &[i32]| {
        let operands = operands.iter().flat_map(|it| it.to_be_bytes());
        let instructions = [0x03, 0, 0, opcode].into_iter().chain(operands).chain([RETURN]);
        outcome(&[], &Vec::from_iter(instructions), &[])
    };
    assert_eq!(with(tableswitch, &[17, i32::MAX, i32::MAX, 17]), "compiled");
    assert_eq!(with(tableswitch, &[17, i32::MIN, i32::MAX, 17]), "something is cut short");
    assert_eq!(with(lookupswitch, &[17, 1, 5, 17]), "compiled");
    assert_eq!(with(lookupswitch, &[17, i32::MAX, 5, 17]), "something is cut short");
    assert_eq!(with(lookupswitch, &[17, 1, 5, i32::MAX]), "a jump leaves its method");
    assert_eq!(with(goto_w, &[i32::MAX]), "a jump leaves its method");
}
