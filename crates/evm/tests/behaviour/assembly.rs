use pila_evm::asm::disassemble;

use super::*;

#[test]
fn any_bytes_survive_a_round_trip() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..2_000 {
        let len = rng.usize(..80);
        let mut byte = || [rng.u8(..), rng.u8(..20), 0x5b, 0x60, 0x56][rng.usize(..5)];
        let code: Vec<u8> = (0..len).map(|_| byte()).collect();
        assert_eq!(assemble(&disassemble(&code)).unwrap(), code);
    }
}

#[test]
fn constant_jumps_get_labels() {
    let words =
        disassemble(&[0x5b, 0x60, 0x00, 0x56]).split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(words, "L0: JUMPDEST ; 0 PUSH1 @L0 ; 1 JUMP ; 3");
}

#[test]
fn text_may_be_loose() {
    let text = "push 256 // sized to fit\r\ntop:jumpdest, sha3 # an old name\nPush @top";
    assert_eq!(assemble(text).unwrap(), [0x61, 1, 0, 0x5b, 0x20, 0x61, 0, 3]);
}

#[test]
fn faults_are_named_with_their_place() {
    let cases = [
        ("ADD\n  FROB", "line 2, column 3: \"FROB\" is no instruction"),
        ("PUSH1 256", "line 1, column 7: \"256\" does not fit PUSH1; use PUSH2"),
        ("PUSH1", "line 1, column 1: PUSH1 needs a value"),
        ("PUSH1 ADD", "line 1, column 7: \"ADD\" is not a number below 2^256 or an @label"),
        ("PUSH @away", "line 1, column 6: there is no label \"@away\""),
        ("a: a:", "line 1, column 4: the label \"a:\" is defined twice"),
        (
            "a: PUSH @a JUMP",
            "line 1, column 9: a jump goes to this label, so JUMPDEST must follow the label",
        ),
    ];
    for (text, message) in cases {
        assert_eq!(assemble(text).unwrap_err().to_string(), message);
    }
}
