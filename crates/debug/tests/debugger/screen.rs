//! The terminal's screen. `cargo insta review` shows any that has changed.

use insta::assert_snapshot;
use pila_debug::terminal::Screen;

use super::*;

fn after(session: Session, keys: &str) -> String {
    let mut screen = Screen::new(session);
    assert!(screen.type_keys(keys));
    screen.text(80, 24)
}

#[test]
fn an_addition_is_stepped_to_its_sum_and_back() {
    for (vm, name) in MACHINES.into_iter().zip(["evm", "n3", "legacy"]) {
        assert_snapshot!(format!("sum_on_{name}"), after(addition(vm), "lll"));
        assert_eq!(after(addition(vm), "lllh"), after(addition(vm), "ll"));
        assert_eq!(after(addition(vm), "lllhhh"), after(addition(vm), ""));
    }
}

#[test]
fn a_breakpoint_stops_at_its_line() {
    assert_snapshot!("solidity_line", after(sources::solidity(), "bSum.sol:8\nc"));
    assert_snapshot!("csharp_caller", after(sources::csharp(), "bSum.cs:8\nc["));
}

#[test]
fn a_row_of_storage_leads_to_its_write() {
    let session = start(Vm::Evm, "PUSH1 9 PUSH1 1 SSTORE  PUSH0 POP");
    assert_snapshot!("write", after(session, "g5\n\tjw"));
}

#[test]
fn the_keys_are_explained() {
    assert_snapshot!("help", after(addition(Vm::Evm), "?"));
    assert!(!Screen::new(addition(Vm::Evm)).type_keys("q"));
}

#[test]
fn any_keys_on_a_screen_of_any_size_draw_no_control_characters() {
    let rng = &mut fastrand::Rng::with_seed(1);
    let keys = b"lhisSnNoOcCgb1\n\n\t\tjkw[]?";
    let throw = start(Vm::N3, "PUSH 0x1b5b324a THROW");
    for mut screen in [sources::solidity(), sources::csharp(), throw].map(Screen::new) {
        for _ in 0..500 {
            screen.type_keys(&char::from(*rng.choice(keys).unwrap()).to_string());
            let text = screen.text(rng.u16(..200), rng.u16(..50));
            assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text}");
        }
    }
}
