//! Contracts' storage, and iterators over it.

use std::collections::BTreeMap;

use super::*;

fn keeper(world: &mut TestChain) -> Hash160 {
    world.deploy(
        "Keeper",
        &[
            ("put", 2, "SYS Storage.GetContext SYS Storage.Put PUSH0"),
            ("get", 1, "SYS Storage.GetReadOnlyContext SYS Storage.Get"),
            ("delete", 1, "SYS Storage.GetContext SYS Storage.Delete PUSH0"),
            ("find", 2, "SYS Storage.GetContext SYS Storage.Find"),
            ("localPut", 2, "SYS Storage.Local.Put PUSH0"),
            ("localGet", 1, "SYS Storage.Local.Get"),
            ("localDelete", 1, "SYS Storage.Local.Delete PUSH0"),
            ("localFind", 2, "SYS Storage.Local.Find"),
            (
                "putReadOnly",
                2,
                "SYS Storage.GetContext SYS Storage.AsReadOnly SYS Storage.Put PUSH0",
            ),
            ("safePut", 2, "SYS Storage.Local.Put PUSH0"),
        ],
    )
}

#[test]
fn values_are_put_read_and_deleted_with_or_without_a_context() {
    let mut world = TestChain::new();
    let keeper = keeper(&mut world);
    for [put, get, delete] in [["put", "localGet", "delete"], ["localPut", "get", "localDelete"]] {
        world.send(keeper, put, arguments!["k", "v"]);
        assert_eq!(world.get(keeper, get, arguments!["k"]), "v".into());
        world.send(keeper, delete, arguments!["k"]);
        assert_eq!(world.get(keeper, get, arguments!["k"]), Value::Null);
    }
    assert_faults(world.call(keeper, "putReadOnly", arguments!["k", "v"]), "read-only");
    assert_faults(world.call(keeper, "safePut", arguments!["k", "v"]), "WriteStates");
    assert_faults(world.call(keeper, "put", arguments![&[1; 65][..], "v"]), "64 bytes");
    assert_faults(world.run("SYS Storage.GetContext"), "deployed");
}

#[test]
fn new_bytes_cost_in_full_and_replaced_ones_a_quarter() {
    let mut world = TestChain::new();
    let keeper = keeper(&mut world);
    let bytes_paid = |world: &TestChain, size| {
        world
            .try_script(call_script(keeper, "put", arguments!["key", &vec![1; size][..]]))
            .storage_fee
            / 100_000
    };
    assert_eq!(bytes_paid(&world, 9), 12);
    world.send(keeper, "put", arguments!["key", &[0; 9][..]]);
    assert_eq!([0, 1, 5, 9, 20].map(|size| bytes_paid(&world, size)), [0, 1, 2, 3, 3 + 11]);
}

#[test]
fn find_applies_its_options() {
    let mut world = TestChain::new();
    let keeper = keeper(&mut world);
    let pair = |first: u8| [0x40, 2, 0x21, 1, first, 0x21, 1, first + 1];
    for (key, first) in [("a1", 1), ("a2", 3), ("b1", 5)] {
        world.send(keeper, "put", arguments![key, &pair(first)[..]]);
    }
    let entry = |key: &str, first| Value::Struct(vec![key.into(), pair(first)[..].into()]);
    for (options, expected) in [
        (0, array![entry("a1", 1), entry("a2", 3)]),
        (1, array!["a1", "a2"]),
        (1 | 2 | 128, array!["2", "1"]),
        (4 | 8, array![array![1, 2], array![3, 4]]),
        (4 | 8 | 16, array![1, 3]),
        (4 | 8 | 32, array![2, 4]),
    ] {
        for method in ["find", "localFind"] {
            assert_eq!(world.iterate(keeper, method, arguments!["a", options]), expected);
        }
    }
    for options in [1 | 4, 2 | 4, 16, 8 | 16 | 32, 64] {
        assert_faults(world.call(keeper, "find", arguments!["a", options]), "options");
    }
    assert_faults(
        world.run(&format!("PUSH0 PUSH \"a\" {} SYS Iterator.Value", calling(keeper, "find", 2))),
        "no item",
    );
}

#[test]
fn an_iterator_merges_stored_keys_with_those_of_its_own_run() {
    let mut world = TestChain::new();
    let mut random = fastrand::Rng::with_seed(3);
    let mut model = BTreeMap::new();
    let keeper = keeper(&mut world);
    for round in 0..30 {
        let mut text = String::new();
        for _ in 0..6 {
            let key: Vec<u8> =
                (0..random.usize(1..4)).map(|_| [0, 1, 0xff][random.usize(..3)]).collect();
            let pushed = format!("PUSH 0x{}", const_hex::encode(&key));
            let is_put = random.u8(..3) > 0;
            text += &if is_put {
                format!("PUSH1 {pushed} {} DROP ", calling(keeper, "put", 2))
            } else {
                format!("{pushed} {} DROP ", calling(keeper, "delete", 1))
            };
            model.insert(key, is_put);
        }
        let prefix = [0, 1, 0xff][round % 3];
        let is_backwards = round % 2 == 1;
        text += &format!(
            "PUSH {} PUSH 0x{prefix:02x} {} NEWARRAY0
             next: OVER SYS Iterator.Next JMPIFNOT @done DUP PUSH2 PICK SYS Iterator.Value APPEND JMP @next done: NIP",
            1 + 128 * u8::from(is_backwards),
            calling(keeper, "find", 2)
        );
        let mut expected: Vec<_> = model
            .iter()
            .filter(|(key, is_there)| **is_there && key[0] == prefix)
            .map(|(key, _)| key.clone())
            .collect();
        expected.sort_by(|a, b| if is_backwards { b.cmp(a) } else { a.cmp(b) });
        assert_eq!(result(&world.execute(code(&text))), Ok(Value::array(expected)));
    }
}

#[test]
fn iterators_memory_is_capped_and_contexts_and_long_prefixes_take_none() {
    let mut world = TestChain::new();
    let repeated = |times, text| format!("PUSH {times} again: {text} DEC DUP JMPIF @again");
    let hoarder = world.deploy(
        "Hoarder",
        &[
            ("fill", 0, "PUSH 60000 NEWBUFFER PUSH1 SYS Storage.Local.Put PUSH0"),
            (
                "started",
                0,
                &repeated(3_000, "PUSH0 PUSH0 SYS Storage.Local.Find SYS Iterator.Next DROP"),
            ),
            (
                "long",
                0,
                &repeated(3_000, "PUSH0 PUSH 131070 NEWBUFFER SYS Storage.Local.Find DROP"),
            ),
            (
                "contexts",
                0,
                &repeated(1_000_000, "SYS Storage.GetContext SYS Storage.AsReadOnly DROP"),
            ),
            ("equal", 0, "SYS Storage.GetContext SYS Storage.GetContext EQUAL"),
        ],
    );
    world.send(hoarder, "fill", &[]);
    assert_faults(world.call(hoarder, "started", &[]), "interop objects");
    assert_eq!(
        ["long", "contexts", "equal"].map(|it| world.get(hoarder, it, &[])),
        [0.into(), 0.into(), false.into()]
    );
}

#[test]
fn an_iterator_that_cannot_deserialize_a_value_says_so() {
    let mut world = TestChain::new();
    let find = "PUSH 0xff PUSH1 SYS Storage.Local.Put PUSH12 PUSH 0x SYS Storage.Local.Find";
    let contract = world.deploy("Odd", &[("find", 0, find)]);
    let run = world.try_script(call_script(contract, "find", &[]));
    let next = run.iterators.into_values().next().unwrap().next_value();
    assert!(matches!(next, Err(Error::Iterator(_))), "{next:?}");
}

#[test]
fn each_read_of_an_iterators_value_is_a_new_copy_of_the_current_one() {
    let mut world = TestChain::new();
    let put = |key, length| {
        let serialize = calling(native("StdLib"), "serialize", 1);
        format!("PUSH {length} NEWARRAY {serialize} PUSH {key} SYS Storage.Local.Put")
    };
    // Sums the sizes of ten reads, and empties each.
    let ten_reads = format!(
        "OVER SYS Iterator.Next ASSERT {}",
        "OVER SYS Iterator.Value DUP SIZE SWAP CLEARITEMS ADD ".repeat(10)
    );
    let find = "PUSH12 PUSH 0x SYS Storage.Local.Find PUSH0";
    let text = format!("{} {} {find} {ten_reads} {ten_reads} NIP", put(1, 3), put(2, 400));
    let contract = world.deploy("Reader", &[("sum", 0, &text)]);
    assert_eq!(world.get(contract, "sum", &[]), 4_030.into());
}
