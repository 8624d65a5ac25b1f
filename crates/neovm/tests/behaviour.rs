//! Hosts, stepping, and what keeps a run within bounds.

use pila_neovm::{
    DATOSHI_PER_GAS, Fault, Inspect, Item, Machine, Script, State, View,
    format::{Dialect, asm::assemble},
    legacy::{self, BasicHost},
    n3::{self, Call, NoServices},
};

fn n3_script(text: &str) -> Script {
    assemble(Dialect::N3, text).unwrap().into()
}

fn legacy_script(text: &str) -> Script {
    assemble(Dialect::Legacy, text).unwrap().into()
}

fn n3(text: &str) -> n3::Vm {
    let mut vm = n3::Vm::new(n3::Rules::default(), 100 * DATOSHI_PER_GAS);
    vm.load(n3_script(text));
    vm
}

fn legacy(text: &str) -> legacy::Vm {
    let mut vm = legacy::Vm::new(100 * DATOSHI_PER_GAS);
    vm.load(legacy_script(text));
    vm
}

fn integers<const N: usize>(values: [i64; N]) -> [Item; N] {
    values.map(Item::Integer)
}

/// A host whose syscall calls a script with the top item, and then adds 100 to the result.
struct Relay {
    callee: Script,
    throws_seen: usize,
}

impl n3::Host for Relay {
    fn syscall(&mut self, vm: &mut n3::Vm, _: u32) -> Result<(), Fault> {
        vm.charge(1_000)?;
        let arguments = vec![vm.pop()?];
        vm.call(
            self.callee.clone(),
            Call { arguments, result_count: Some(1), continuation: Some(100), ..Call::default() },
        )
    }

    fn resume(&mut self, vm: &mut n3::Vm, continuation: u64, threw: bool) -> Result<(), Fault> {
        self.throws_seen += usize::from(threw);
        if !threw {
            let Item::Integer(result) = vm.pop()? else {
                return Err(Fault::Expected("an integer"));
            };
            vm.push(Item::Integer(result + continuation as i64));
        }
        Ok(())
    }
}

impl legacy::Host for Relay {
    fn syscall(&mut self, vm: &mut legacy::Vm, _: u32) -> Result<(), Fault> {
        vm.call(self.callee.clone(), 1, Some(100))
    }

    fn resume(&mut self, vm: &mut legacy::Vm, continuation: u64) -> Result<(), Fault> {
        vm.push(Item::Integer(continuation as i64));
        Ok(())
    }
}

fn relayed(caller: &str, callee: &str) -> (n3::Vm, Relay) {
    let mut vm = n3(caller);
    let mut host = Relay { callee: n3_script(callee), throws_seen: 0 };
    vm.run(&mut host);
    (vm, host)
}

#[test]
fn host_starts_a_call_and_resumes_after_it() {
    let (vm, _) = relayed("PUSH9 PUSH5 SYSCALL 0x00000000 INC", "DEPTH ADD");
    assert_eq!(vm.results(), integers([9, 107]));
    assert_eq!(vm.gas_consumed(), 30 * (2 + 1_000 + 2 + 8 + 4));

    let mut vm = legacy("PUSH9 PUSH5 SYSCALL 0x00000000 INC");
    vm.run(&mut Relay { callee: legacy_script("DEPTH ADD"), throws_seen: 0 });
    assert_eq!(vm.results(), integers([9, 6, 101]));
}

#[test]
fn exception_passes_through_a_hosts_call_and_tells_it() {
    let (vm, host) = relayed(
        "TRY @caught 0 PUSH5 SYSCALL 0x00000000 caught: ENDTRY @end end:",
        "PUSH1 SWAP THROW",
    );
    assert_eq!((vm.results(), host.throws_seen), (&integers([5])[..], 1));
    // The callee's abandoned item still counts, as in the reference VM.
    assert_eq!(vm.item_count(), 2);
}

#[test]
fn callee_must_leave_what_was_asked_and_cannot_use_its_callers_pointer() {
    assert_eq!(relayed("PUSH5 SYSCALL 0x00000000", "DUP").0.state(), State::Faulted);
    assert_eq!(
        relayed("PUSHA 0 SYSCALL 0x00000000", "CALLA").0.fault(),
        Some(&Fault::Expected("a pointer into this script"))
    );
}

#[test]
fn stepping_goes_into_over_and_out_of_calls() {
    let mut vm = n3("PUSH3 CALL @twice CALL @twice RET  twice: INITSLOT 1 1 LDARG0 DUP ADD RET");
    let host = &mut NoServices;
    vm.step_into(host);
    vm.step_over(host);
    assert_eq!((vm.depth(), vm.context(0).unwrap().stack), (1, &integers([6])[..]));
    vm.step_into(host);
    vm.step_into(host);
    let (caller, callee) = (vm.context(0).unwrap(), vm.context(1).unwrap());
    assert_eq!(
        (caller.position, callee.locals, callee.arguments),
        (5, &[Item::Null][..], &integers([6])[..])
    );
    vm.step_out(host);
    assert_eq!((vm.depth(), vm.context(0).unwrap().stack), (1, &integers([12])[..]));
}

#[test]
fn fee_that_cannot_be_paid_is_counted() {
    let mut vm = n3::Vm::new(n3::Rules::default(), 100);
    vm.load(n3_script("PUSH1 PUSH2 ADD"));
    vm.run(&mut NoServices);
    assert_eq!(
        (vm.fault(), vm.gas_consumed(), vm.context(0).unwrap().position),
        (Some(&Fault::OutOfGas), 300, 2)
    );
}

#[test]
fn dropped_cycle_goes_on_counting_on_n3() {
    let mut vm = n3("again: NEWARRAY0 DUP APPEND  NEWARRAY0 DUP DUP APPEND DROP JMP @again");
    vm.run(&mut NoServices);
    assert_eq!(vm.fault(), Some(&Fault::TooManyItems));
}

/// Each round makes 128 KiB that only a cycle holds: 3.3 GB in all, well past the heap's limit.
#[test]
fn garbage_is_freed_and_live_items_are_not() {
    let mut vm = n3("PUSH \"kept\" CONVERT Buffer PUSH1 PACK PUSH 25000
        again: PUSH 131000 NEWBUFFER PUSH1 PACK DUP APPEND DEC DUP JMPIF @again DROP PUSH0 PICKITEM");
    vm.run(&mut NoServices);
    assert_eq!(vm.heap().view(vm.results()[0]), View::Buffer(b"kept"));
}

#[test]
fn deep_items_need_no_host_stack() {
    let nest = |kind: &str| {
        format!("PUSH1 PUSH 2000 again: SWAP PUSH1 PACK {kind} SWAP DEC DUP JMPIF @again DROP")
    };
    let small_stack = std::thread::Builder::new().stack_size(64 << 10);
    let run = move || {
        let mut vm = n3(&format!("{} DUP DUP EQUAL NIP", nest("CONVERT Struct")));
        assert_eq!((vm.run(&mut NoServices), vm.results()), (State::Halted, &[Item::True][..]));
        let mut vm = legacy(&format!(
            "{} SYSCALL Neo.Runtime.Serialize SYSCALL Neo.Runtime.Deserialize ARRAYSIZE",
            nest("NEWSTRUCT")
        ));
        assert_eq!(
            (vm.run(&mut BasicHost::default()), vm.results()),
            (State::Halted, &integers([1])[..])
        );
    };
    small_stack.spawn(run).unwrap().join().unwrap();
}

/// A struct that holds the one before it twice, 100 times over.
#[test]
fn legacy_struct_of_exponential_size_is_compared_and_refused_promptly() {
    let tower = format!("PUSH1 {}", "DUP PUSH2 PACK NEWSTRUCT ".repeat(100));
    let mut vm = legacy(&format!("{tower} {tower} EQUAL"));
    vm.run(&mut BasicHost::default());
    assert_eq!(vm.results(), [Item::True]);
    let mut vm = legacy(&format!("PUSH0 NEWARRAY {tower} APPEND"));
    assert_eq!(vm.run(&mut BasicHost::default()), State::Faulted);
}

#[test]
fn legacy_contract_sees_its_hashes_and_notifies() {
    let mut host = BasicHost::default();
    let callee = host.deploy(legacy_script(
        "SYSCALL System.ExecutionEngine.GetExecutingScriptHash SYSCALL \"Neo.Runtime.Notify\"",
    ));
    assert_eq!(
        legacy(&format!("APPCALL {callee} SYSCALL Neo.Storage.GetContext")).run(&mut host),
        State::Faulted
    );
    assert_eq!(host.notifications.iter().map(|it| it.contract).collect::<Vec<_>>(), [callee]);
}

#[test]
fn legacy_notifications_keep_only_so_much() {
    let mut vm = legacy(&format!(
        "PUSH1 {} again: DUP PUSH0 CAT SYSCALL Neo.Runtime.Notify JMP @again",
        "DUP CAT ".repeat(14)
    ));
    let mut host = BasicHost::default();
    vm.run(&mut host);
    assert_eq!(vm.fault(), Some(&Fault::OutOfGas));
    assert!((4_000..4_096).contains(&host.notifications.len()) && host.dropped > 0);
}

/// Runs a script, and gives its results.
fn n3_results(text: &str) -> Vec<Item> {
    let mut vm = n3(text);
    assert_eq!(vm.run(&mut NoServices), State::Halted, "{:?}", vm.fault());
    vm.results().to_vec()
}

#[test]
fn n3_moving_the_only_reference_to_an_array_keeps_its_count() {
    let setup = format!("INITSSLOT 1 {} PUSH 2000 PACK STSFLD0", "NEWARRAY0 ".repeat(2_000));
    let moves = "LDSFLD0 PUSHNULL STSFLD0 STSFLD0 ".repeat(100);
    // The slot and the 2,000 places in the array leave room for an array of 46.
    for (length, state) in [(46, State::Halted), (47, State::Faulted)] {
        assert_eq!(
            n3(&format!("{setup} {moves} PUSH {length} NEWARRAY")).run(&mut NoServices),
            state
        );
    }
}

#[test]
fn structs_that_were_equal_are_compared_again_after_a_change() {
    let compare = "OVER OVER EQUAL ROT ROT";
    let change = "DUP PUSH0 PICKITEM PUSH0 PUSH7 SETITEM";
    let nested = "PUSH 100 NEWSTRUCT PUSH1 PACKSTRUCT";
    let results = n3_results(&format!("{nested} {nested} {compare} {compare} {change} EQUAL"));
    assert_eq!(results, [Item::True, Item::True, Item::False]);

    let nested = "PUSH 100 NEWSTRUCT PUSH1 PACK NEWSTRUCT";
    let mut vm = legacy(&format!("{nested} {nested} {compare} {compare} {change} EQUAL"));
    vm.run(&mut BasicHost::default());
    assert_eq!(vm.results(), [Item::True, Item::True, Item::False]);
}

#[test]
fn n3_message_that_was_text_is_checked_again_after_a_change() {
    let check = "PUSHT OVER ASSERTMSG";
    let mut vm = n3(&format!("PUSH 1000 NEWBUFFER {check} DUP PUSH0 PUSH 255 SETITEM {check}"));
    vm.run(&mut NoServices);
    assert_eq!(vm.fault(), Some(&Fault::Expected("a message in UTF-8")));
}

/// The fee for this many keys is just over 2^64 of the meter's units.
#[test]
fn legacy_multisig_with_a_huge_count_of_keys_runs_out_of_gas() {
    let mut vm = legacy("PUSH 184467441 CHECKMULTISIG");
    vm.run(&mut BasicHost::default());
    assert_eq!(vm.fault(), Some(&Fault::OutOfGas));
}
