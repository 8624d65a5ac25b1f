//! Contracts, their storage, and iterators.

use super::*;

/// Takes a number and then its arguments: 0 gets, 1 puts, 2 deletes, 3 puts with flags, 4 finds, 5
/// destroys, 6 migrates, and 7 puts through a read-only context.
const KEEPER: &str = "
    DUP JMPIFNOT @get  DEC DUP JMPIFNOT @put  DEC DUP JMPIFNOT @delete  DEC DUP JMPIFNOT @flagged
    DEC DUP JMPIFNOT @find  DEC DUP JMPIFNOT @destroy  DEC JMPIFNOT @migrate
             SYS Storage.GetContext SYS StorageContext.AsReadOnly SYS Storage.Put RET
    get:     DROP SYS Storage.GetReadOnlyContext SYS Storage.Get RET
    put:     DROP SYS Storage.GetContext SYS Storage.Put RET
    delete:  DROP SYS Storage.GetContext SYS Storage.Delete RET
    flagged: DROP SYS Storage.GetContext SYSCALL System.Storage.PutEx RET
    find:    DROP SYS Storage.GetContext SYS Storage.Find RET
    destroy: DROP SYS Contract.Destroy RET
    migrate: SYS Contract.Migrate RET";

/// The arguments of `Create` and `Migrate`.
fn describing(text: &str, properties: u8) -> String {
    format!("PUSH0 PUSH0 PUSH0 PUSH0 PUSH0 PUSH {properties} PUSH5 PUSH0 PUSH {}", hex(&code(text)))
}

/// Replaces the enumerator on the stack with an array of what `read` gives at each step.
fn gathering(read: &str) -> String {
    format!(
        "PUSH0 NEWARRAY next: OVER SYS Enumerator.Next JMPIFNOT @done DUP PUSH2 PICK SYS {read} APPEND JMP @next done: NIP"
    )
}

#[test]
fn storage_keeps_values_and_charges_by_the_kibibyte() {
    let mut world = TestChain::new();
    let keeper = world.deploy(KEEPER, Contract::STORAGE);
    let mut put = |size| {
        world.execute(&format!("PUSH {} PUSH 0x01 PUSH1 {keeper}", hex(&vec![7; size]))).storage_fee
    };
    assert_eq!([put(1_024), put(1_023), put(1)], [200_000_000, 100_000_000, 100_000_000]);
    assert!(world.run(&format!("PUSH 0x08 PUSH 0x01 PUSH1 {keeper} THROW")).starts_with("fault"));
    assert_eq!(
        world.run(&format!(
            "PUSH 0x01 PUSH0 {keeper} PUSH 0x01 PUSH2 {keeper} PUSH 0x01 PUSH0 {keeper}"
        )),
        "0x07 0x"
    );
    assert!(world.run(&format!("PUSH1 PUSH1 PUSH7 {keeper}")).contains("read-only"));

    world.run(&format!("PUSH1 PUSH 0x09 PUSH 0x02 PUSH3 {keeper}"));
    assert!(world.run(&format!("PUSH 0x02 PUSH2 {keeper}")).contains("constant"));
    let without = world.deploy(&format!("NOP {KEEPER}"), 0);
    assert!(world.run(&format!("PUSH1 PUSH0 {without}")).contains("without storage"));
}

#[test]
fn a_contract_costs_by_its_properties_and_only_its_creator_gets_its_storage() {
    let mut world = TestChain::new();
    for (properties, gas) in [(0, 100), (1, 500), (2, 600), (7, 1_000)] {
        let run = world.execute(&format!(
            "{} SYS Contract.Create DUP SYS Contract.GetScript SWAP SYS Contract.IsPayable",
            describing(&format!("PUSH {properties}"), properties)
        ));
        assert_eq!(
            (outcome(&run), run.storage_fee),
            (
                format!("{} {}", hex(&code(&format!("PUSH {properties}"))), properties == 7),
                gas * 100_000_000
            )
        );
    }
    let seed = format!(
        "PUSH5 PUSH6 {} SYS Contract.Create SYS Contract.GetStorageContext SYS Storage.Put",
        describing("NOP", 1)
    );
    assert_eq!(world.run(&seed), "");
    assert_eq!(
        world.0.stored(pila_neo_format::hash160(&code("NOP")), &[6]).unwrap().unwrap(),
        [5][..]
    );
    assert!(world.run(&seed).contains("just deployed"));
}

#[test]
fn a_dynamic_call_needs_its_property() {
    let mut world = TestChain::new();
    let callee = hex(&pila_neo_format::hash160(&code("PUSH9")).0);
    world.deploy("PUSH9", 0);
    let text = format!("PUSH {callee} DATA 0x67 DATA {}", hex(&[0; 20]));
    let [allowed, refused] =
        [world.deploy(&text, Contract::DYNAMIC_CALLS), world.deploy(&format!("NOP {text}"), 0)];
    assert_eq!(world.run(&allowed), "9");
    assert!(world.run(&refused).starts_with("fault"));
}

#[test]
fn migrating_moves_the_storage_and_destroying_drops_it() {
    let mut world = TestChain::new();
    let next = format!("NOP {KEEPER}");
    let keeper = world.deploy(KEEPER, Contract::STORAGE);
    let [old, new] = [KEEPER, &next].map(|it| pila_neo_format::hash160(&code(it)));
    world.run(&format!("PUSH5 PUSH1 PUSH1 {keeper} {} PUSH6 {keeper}", describing(&next, 1)));
    assert_eq!([old, new].map(|it| world.0.stored(it, &[1]).unwrap().is_some()), [false, true]);
    let exists = |hash: Hash160| format!("PUSH {} SYS Blockchain.GetContract ", hex(&hash.0));
    assert_eq!(
        world.run(&format!(
            "{}{}PUSH5 DATA 0x67 DATA {} {}",
            exists(old),
            exists(new),
            hex(&new.0),
            exists(new)
        )),
        "0x object 0x"
    );
    assert_eq!(world.0.stored(new, &[1]).unwrap(), None);
}

#[test]
fn iterators_walk_storage_arrays_and_maps_and_can_be_joined() {
    let mut world = TestChain::new();
    let keeper = world.deploy(KEEPER, Contract::STORAGE);
    world.run(&format!("PUSH7 PUSH 0x0102 PUSH1 {keeper} PUSH8 PUSH 0x02 PUSH1 {keeper}"));
    let found = format!("PUSH6 PUSH 0x0101 PUSH1 {keeper} PUSH 0x01 PUSH4 {keeper}");
    let array = "PUSH4 PUSH3 PUSH2 PACK";
    let map = "NEWMAP DUP PUSH8 PUSH9 SETITEM SYS Iterator.Create";
    for (made, read, expected) in [
        (found.clone(), "Iterator.Key", "[0x0101 0x0102]"),
        (format!("{found} SYS Iterator.Values"), "Enumerator.Value", "[0x06 0x07]"),
        (
            format!("{array} SYS Iterator.Create {map} SYS Iterator.Concat"),
            "Iterator.Key",
            "[8 0 1]",
        ),
        (
            format!("{array} SYS Enumerator.Create {map} SYS Iterator.Keys SYS Enumerator.Concat"),
            "Iterator.Value",
            "[8 3 4]",
        ),
    ] {
        assert_eq!(world.run(&format!("{made} {}", gathering(read))), expected);
    }
    assert!(world.run(&format!("{map} SYS Iterator.Value")).contains("no item"));
    assert!(world.run(&format!("{map} SYS Iterator.Keys SYS Iterator.Key")).contains("no keys"));
    let deep = format!(
        "{array} SYS Enumerator.Create PUSH 5000 again: SWAP DUP SYS Enumerator.Concat SWAP DEC DUP JMPIF @again DROP SYS Enumerator.Next"
    );
    assert!(world.run(&deep).contains("too large"));
}

#[test]
fn interop_objects_memory_is_capped_and_a_long_prefix_takes_little() {
    let mut world = TestChain::new();
    let keeper = world.deploy(KEEPER, Contract::STORAGE);
    let large = format!("PUSH 0x01 {}", "DUP CAT ".repeat(19));
    world.run(&format!("{large} PUSH 0x01 PUSH1 {keeper}"));
    let mut find = |prefix: &str| {
        world.run(&format!(
            "PUSH 300 again: {prefix} PUSH4 {keeper} SYS Enumerator.Next DROP DEC DUP JMPIF @again"
        ))
    };
    assert!(find("PUSH 0x01").contains("interop objects"));
    assert!(!find(&large).contains("fault"));
}
