//! Lines and names, from source maps that are written out here.

use pila_debug::{evm::Contract, source::SourceFile};
use pila_neo_format::debug_info::DebugInfo;
use serde_json::json;

use super::*;

const SOLIDITY: &str = "contract Sum {
    function total() external returns (uint) {
        uint three = 3;
        uint seven = plusFour(three);
        return seven;
    }
    function plusFour(uint a) internal returns (uint) {
        return a + 4; // \u{1b}[2J
    }
}";

/// Each instruction, with its source text and its kind of jump.
const COMPILED: [(&str, &str, char); 11] = [
    ("PUSH1 3", "uint three = 3", '-'),
    ("PUSH @back", "plusFour(three)", '-'),
    ("SWAP1", "plusFour(three)", '-'),
    ("PUSH @callee", "plusFour(three)", '-'),
    ("JUMP", "plusFour(three)", 'i'),
    ("callee: JUMPDEST", "a + 4", '-'),
    ("PUSH1 4 ", "a + 4", '-'),
    ("ADD", "a + 4", '-'),
    ("SWAP1", "return a + 4", '-'),
    ("JUMP", "return a + 4", 'o'),
    ("INVALID  back: JUMPDEST", "return seven", '-'),
];

fn solc_map(code: &str, source: &str) -> Result<Contract, String> {
    let entry = |&(_, text, jump): &(&str, &str, char)| {
        format!("{}:{}:0:{jump}", SOLIDITY.find(text).unwrap(), text.len())
    };
    let text = COMPILED.iter().map(entry).collect::<Vec<_>>().join(";") + ";";
    let code = pila_evm::asm::assemble(code).unwrap();
    let files = [(0, SourceFile::new("src/Sum.sol".into(), source.into()))].into();
    let map = SourceMap::from_solc(&code, &text, &files).map_err(|error| error.to_string())?;
    Ok(Contract { name: "Sum".into(), code, map: Rc::new(map), layout: None, solidity: None })
}

fn code() -> String {
    COMPILED.map(|it| it.0).join(" ")
}

pub fn solidity() -> Session {
    let all = vec![solc_map(&code(), SOLIDITY).unwrap()];
    on_evm(&[&code()], Contracts { all, ..Contracts::default() })
}

const CSHARP: &str = "class Sum {
    public static int Total() {
        int three = 3;
        int seven = PlusFour(three);
        return seven;
    }
    static int PlusFour(int a) {
        return a + 4;
    }
}";

const SCRIPT: &str = "INITSLOT 2 0  PUSH3 STLOC0  LDLOC0 CALL @callee STLOC1  LDLOC1 RET  \
    callee: INITSLOT 0 1  LDARG0 PUSH4 ADD RET";

/// Its last range ends one byte late, as neo3-boa's do.
fn nep19(script: &[u8]) -> Result<SourceMap, String> {
    let hash = pila_neo_format::hash160(&assemble(Dialect::N3, SCRIPT).unwrap());
    let info: DebugInfo = serde_json::from_value(json!({
        "hash": hash, "documents": ["Sum.cs"],
        "methods": [
            { "id": "1", "name": "Sum,Total", "range": "0-10", "return": "Integer",
              "variables": ["three,Integer,0", "seven,Integer,1"],
              "sequence-points": ["3[0]3:9-3:23", "5[0]4:9-4:37", "9[0]5:9-5:22"] },
            { "id": "2", "name": "Sum,PlusFour", "range": "11-18", "return": "Integer",
              "params": ["a,Integer,0"], "sequence-points": ["14[0]8:9-8:22"] },
        ],
    }))
    .unwrap();
    let files = [Some(SourceFile::new("Sum.cs".into(), CSHARP.into()))];
    SourceMap::from_nep19(Dialect::N3, script, &info, &files).map_err(|error| error.to_string())
}

pub fn csharp() -> Session {
    let script = assemble(Dialect::N3, SCRIPT).unwrap();
    on_neo(Dialect::N3, &script, DATOSHI_PER_GAS, nep19(&script).unwrap())
}

/// The source line of each frame, innermost first.
fn lines(session: &Session) -> Vec<usize> {
    session.snapshot(0).frames.iter().map(|it| it.location.as_ref().unwrap().start.0).collect()
}

#[test]
fn lines_are_stepped_into_over_out_and_back() {
    for (mut session, file) in [(solidity(), "Sum.sol"), (csharp(), "Sum.cs")] {
        let call = run_to(&mut session, &format!("{file}:4"), Forward).unwrap();
        session.breakpoints.clear();
        let mut after = |moves: &[(StepKind, pila_debug::Direction)]| {
            session.go_to(call);
            moves.iter().for_each(|&(kind, direction)| _ = session.step_by(kind, direction));
            lines(&session)
        };
        let (into, over) = ((StepKind::Into, Forward), (StepKind::Over, Forward));
        assert_eq!(after(&[into]), [8, 4], "{file}");
        assert_eq!(after(&[over]), [5], "{file}");
        assert_eq!(after(&[into, (StepKind::Out, Forward)]).len(), 1, "{file}");
        assert_eq!(after(&[over, (StepKind::Over, Back)]), [4], "{file}");
        assert_eq!(after(&[over, (StepKind::Into, Back)]), [8, 4], "{file}");
    }
}

#[test]
fn a_breakpoint_on_a_line_with_no_code_moves_to_the_next() {
    let session = solidity();
    assert_eq!(session.breakpoint("Sum.sol:6").unwrap().to_string(), "Sum.sol:8");
    assert_eq!(
        session.breakpoint("Sum.sol:9").unwrap_err(),
        "Sum.sol has no code at or after line 9"
    );
}

#[test]
fn neos_arguments_and_locals_have_their_names_in_each_frame() {
    let mut session = csharp();
    run_to(&mut session, "Sum.cs:8", Forward).unwrap();
    let first = |frame, scope| {
        let row = session.snapshot(frame).rows(scope)[0].clone();
        format!("{} = {}", row.name, row.value)
    };
    assert_eq!([first(0, "Arguments"), first(1, "Locals")], ["a = 3", "three = 3"]);
}

#[test]
fn a_map_of_other_code_or_of_a_changed_source_is_refused() {
    let refusal = |code: &str, source| solc_map(code, source).err().unwrap();
    assert!(refusal("PUSH0 POP", SOLIDITY).contains("more entries"));
    assert!(refusal(&format!("PUSH0 {}", code()), SOLIDITY).contains("has a jump at pc"));
    assert!(refusal(&code(), "contract Sum {}").contains("not as it was"));
    assert!(nep19(&[0x40; 18]).unwrap_err().contains("it is for the script"));
}

#[test]
fn a_profile_attributes_gas_to_functions_and_lines() {
    let profile = solidity().profile();
    let parts = |parts: &[pila_debug::profile::Part]| {
        parts.iter().map(|it| format!("{} {}", it.name, it.gas)).collect::<Vec<_>>()
    };
    assert_eq!(parts(&profile.functions), ["Sum.total 21", "Sum.plusFour 18"]);
    assert_eq!(
        parts(&profile.lines),
        ["Sum.sol:8 18", "Sum.sol:4 17", "Sum.sol:3 3", "Sum.sol:5 1"]
    );
}

#[test]
fn a_flame_graph_escapes_markup_in_names() {
    let code = pila_evm::asm::assemble("PUSH0 SLOAD").unwrap();
    let all = vec![Contract { name: "<script>&\u{1b}".into(), code, ..Contract::default() }];
    let session = on_evm(&["PUSH0 SLOAD"], Contracts { all, ..Contracts::default() });
    let graph = session.profile().flame_graph();
    assert!(graph.contains("&lt;script&gt;&amp;\\u{1b}") && !graph.contains("<script"), "{graph}");
}

#[test]
fn gas_of_code_with_no_line_is_not_charged_to_the_last_line_met() {
    let entry = |text: &str| format!("{}:{}:0:-", SOLIDITY.find(text).unwrap(), text.len());
    // As in via-IR output: an inlined line, then code that is attributed to the whole contract.
    let text = [entry("a + 4"), entry(SOLIDITY), entry("return seven")].join(";");
    let code = pila_evm::asm::assemble("CALLER SLOAD POP").unwrap();
    let files = [(0, SourceFile::new("src/Sum.sol".into(), SOLIDITY.into()))].into();
    let map = Rc::new(SourceMap::from_solc(&code, &text, &files).unwrap());
    let all = vec![Contract { name: "Sum".into(), code, map, layout: None, solidity: None }];
    let profile =
        on_evm(&["CALLER SLOAD POP"], Contracts { all, ..Contracts::default() }).profile();

    let gas = |parts: &[pila_debug::profile::Part]| -> Vec<String> {
        parts.iter().map(|part| format!("{} {}", part.name, part.gas)).collect()
    };
    assert_eq!(gas(&profile.lines), ["Sum (no line) 2100", "Sum.sol:5 2", "Sum.sol:8 2"]);
    assert_eq!(gas(&profile.functions), ["Sum 2100", "Sum.plusFour 2", "Sum.total 2"]);
}
