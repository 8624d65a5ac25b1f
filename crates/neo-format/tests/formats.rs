//! Scripts, assembly text and files, both ways.

use pila_neo_format::{
    Argument, Dialect, Hash160, MethodToken, Nef, ScriptBuilder,
    asm::{assemble, disassemble},
    debug_info::DebugInfo,
    manifest::Manifest,
};
use serde_json::{Value, json};

#[test]
fn tables_are_whole() {
    let count = |dialect: Dialect| (0..=255).filter_map(|byte| dialect.opcode(byte)).count();
    assert_eq!((count(Dialect::N3), count(Dialect::Legacy)), (196, 184));
}

#[test]
fn any_bytes_survive_a_round_trip() {
    let mut rng = fastrand::Rng::with_seed(1);
    for dialect in [Dialect::N3, Dialect::Legacy].repeat(3_000) {
        let len = rng.usize(..60);
        let script: Vec<u8> =
            (0..len).map(|_| [rng.u8(..), rng.u8(..8), rng.u8(32..127)][rng.usize(..3)]).collect();
        let text = disassemble(dialect, &script);
        assert_eq!(assemble(dialect, &text), Ok(script), "{text}");
    }
}

#[test]
fn assembly_has_labels_names_and_text() {
    let text = "top: try @top2, 0 ; a comment\r\ntop2: PUSH \"a;\\\"\" CONVERT buffer SYSCALL System.Runtime.Log JMP_L @top";
    assert_eq!(
        const_hex::encode(assemble(Dialect::N3, text).unwrap()),
        "3b03000c03613b22db3041cfe7479623f1ffffff"
    );
    assert_eq!(
        const_hex::encode(assemble(Dialect::Legacy, "f: PUSH 300 CALL_I 1 2 @f").unwrap()),
        "022c01e00102fbff"
    );
}

#[test]
fn assembly_faults_are_named_with_their_place() {
    let far = format!("JMP @end {} end:", "NOP ".repeat(200));
    let cases = [
        ("NOP\n APPCALL", "line 2, column 2: \"APPCALL\" is no instruction of N3"),
        ("PUSHINT8 128", "does not fit 1 byte"),
        ("JMP @x", "is no label"),
        (&far, "too far"),
        ("INITSLOT 1", "lacks an operand"),
        ("SYSCALL System.Runtime.Lag", "is no service"),
    ];
    for (text, message) in cases {
        let error = assemble(Dialect::N3, text).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn builder_pushes_in_the_shortest_form() {
    let pushed = |dialect, value: Argument| {
        let mut script = ScriptBuilder::new(dialect);
        script.push(value);
        const_hex::encode(script.finish())
    };
    let values = || {
        [
            0.into(),
            (-1).into(),
            16.into(),
            17.into(),
            (-32_769).into(),
            "".into(),
            Argument::Array(vec![1.into(), true.into()]),
        ]
    };
    assert_eq!(
        values().map(|value| pushed(Dialect::N3, value)),
        ["10", "0f", "20", "0011", "02ff7fffff", "0c00", "081112c0"]
    );
    assert_eq!(
        values().map(|value| pushed(Dialect::Legacy, value)),
        ["00", "4f", "60", "0111", "03ff7fff", "00", "515152c1"]
    );
}

#[test]
fn hash_is_printed_reversed_and_has_an_address() {
    let gas: Hash160 = "0xd2a4cff31913016155e38e474a2c06d08be276cf".parse().unwrap();
    assert_eq!((gas.0[0], gas.0[19]), (0xcf, 0xd2));
    // A native contract's hash is that of a deployment by nobody, with a checksum of zero.
    assert_eq!(
        pila_neo_format::hash160(
            &assemble(
                Dialect::N3,
                &format!("ABORT PUSH 0x{} PUSH0 PUSH \"GasToken\"", "00".repeat(20))
            )
            .unwrap()
        ),
        gas
    );
    let zero = Hash160::default();
    assert_eq!(zero.to_address(Dialect::N3), "NKuyBkoGdZZSLyPbJEetheRhMjeznFZszf");
    assert_eq!(zero.to_address(Dialect::Legacy), "AFmseVrdL9f9oyCzZefL9tG6UbvhPbdYzM");
    assert_eq!(Hash160::from_address(&gas.to_address(Dialect::N3), Dialect::N3), Ok(gas));
    assert!(Hash160::from_address(&gas.to_address(Dialect::N3), Dialect::Legacy).is_err());
}

#[test]
fn damaged_nef_is_refused_with_the_fields_name() {
    let token = MethodToken {
        hash: Hash160::default(),
        method: "m".into(),
        parameter_count: 1,
        has_result: true,
        call_flags: 15,
    };
    let nef = Nef {
        compiler: "pila".into(),
        source: String::new(),
        tokens: vec![token],
        script: vec![0x11, 0x40],
    };
    let file = nef.to_bytes().unwrap();
    assert_eq!(Nef::from_bytes(&file), Ok(nef));
    let damage = [
        (0, b'M', "magic"),
        (4, 0xff, "compiler"),
        (69, 1, "reserved byte"),
        (70, 200, "tokens"),
        (92, b'_', "tokens[0].method"),
        (96, 16, "tokens[0].callflags"),
        (99, 0, "script"),
        (100, 0x12, "checksum"),
    ];
    for (at, byte, field) in damage {
        let mut damaged = file.clone();
        damaged[at] = byte;
        assert_eq!(Nef::from_bytes(&damaged).unwrap_err().place, field);
    }
    assert!((0..file.len()).all(|len| Nef::from_bytes(&file[..len]).is_err()));
}

#[test]
fn damaged_manifest_is_refused_with_the_fields_name() {
    let method = json!({ "name": "f", "parameters": [{ "name": "x", "type": "Integer" }], "returntype": "Void", "offset": 0, "safe": false });
    let sound = json!({ "name": "C", "abi": { "methods": [method], "events": [] }, "permissions": [{ "contract": "*", "methods": "*" }], "trusts": [] });
    assert!(Manifest::from_json(&sound.to_string()).is_ok());
    let damage = [
        ("/name", json!(""), "name"),
        ("/abi/methods/0/offset", json!(-1), "abi.methods[0].offset"),
        ("/abi/methods/0/parameters/0/type", json!("Float"), "abi.methods[0].parameters[0].type"),
        ("/abi/methods", json!([method, method]), "abi.methods"),
        ("/permissions/0/contract", json!("0x12"), "permissions[0].contract"),
        ("/trusts", json!(3), "trusts"),
    ];
    for (pointer, value, field) in damage {
        let mut damaged = sound.clone();
        *damaged.pointer_mut(pointer).unwrap() = value;
        assert_eq!(Manifest::from_json(&damaged.to_string()).unwrap_err().place, field);
    }
}

#[test]
fn debug_information_survives_json_and_zip() {
    let method = json!({ "id": "1", "name": "C,f", "range": "3-9", "params": ["a,Integer,0"], "return": "Void", "variables": ["b,Any"], "sequence-points": ["4[0]15:47-15:48"] });
    let file = json!({ "hash": Hash160::default(), "documents": ["C.cs"], "document-root": null, "static-variables": [], "methods": [method], "events": [] });
    let info = DebugInfo::from_json(&file.to_string()).unwrap();
    assert_eq!(info.method_at(9).unwrap().sequence_points[0].start, (15, 47));
    assert_eq!(serde_json::from_str::<Value>(&info.to_json()).unwrap(), file);
    assert_eq!(DebugInfo::from_zip(&info.to_zip("C")), Ok(info));
    assert_eq!(
        DebugInfo::from_json(&file.to_string().replace("[0]15", "(0)15")).unwrap_err().place,
        "methods[0].sequence-points[0]"
    );
}
