//! A lazy copy is indistinguishable from an eager one, in results, faults, GAS and the item count.

mod contents;

use fastrand::Rng;
use pila_neovm::{
    Fault, Heap, Inspect, Item, Machine, State,
    format::{Dialect, asm::assemble, syscall},
    n3::{self, Vm},
};

/// `$` is replaced by a number that makes a snippet's labels unique.
const PIECES: &str = "VALUE|VALUE|VALUE|VALUE|VALUE|DUP|DUP|DROP|DROP|SWAP|OVER|NIP|DUP SIZE|DUP KEYS|DUP PUSH1 HASKEY|\
    PUSH0 PICKITEM|DUP PUSH0 PICKITEM|DUP PUSH1 PICKITEM|DUP PUSH2 PICKITEM|PUSH1 PICKITEM|DUP POPITEM|POPITEM|\
    DUP PUSH0 REMOVE|DUP PUSH1 REMOVE|DUP CLEARITEMS|OVER OVER EQUAL|OVER OVER EQUAL|DUP DUP EQUAL|VALUE VALUE EQUAL|\
    DUP STSFLD0|LDSFLD0|STSFLD0|DUP ISTYPE Struct|PUSHT OVER ASSERTMSG|DUP PUSH0 PUSH9 SETITEM|DUP PUSH7 PUSH9 SETITEM|\
    OVER OVER APPEND|PUSH2 PACKSTRUCT|UNPACK|DUP VALUES|DUP SYSCALL Host.Size|PUSH 600 NEWARRAY|\
    TRY @a$ 0 THROW a$: ENDTRY @b$ b$:|TRY @a$ 0 TRY 0 @c$ THROW c$: VALUE PUSH1 PACK DROP ENDFINALLY a$: ENDTRY @b$ b$:|\
    TRY @a$ 0 TRY 0 @c$ DUP PUSH0 REMOVE THROW c$: VALUE PUSH0 REMOVE ENDFINALLY a$: ENDTRY @b$ b$:|\
    PUSH 9 a$: PUSH 100000 NEWBUFFER DROP DEC DUP JMPIF @a$ DROP";

/// Has one service that gives a tree of items, and one that reads an array.
struct Trees {
    seed: u64,
    is_lazy: bool,
}

fn tree(rng: &mut Rng, heap: &mut Heap, depth: usize) -> Result<Item, Fault> {
    let kind =
        if depth == 0 { rng.usize(3..9) } else { rng.usize(..if depth < 3 { 9 } else { 4 }) };
    let mut children =
        |count| (0..count).map(|_| tree(rng, heap, depth + 1)).collect::<Result<Vec<_>, _>>();
    Ok(match kind {
        0 => Item::Integer(5),
        1 => heap.new_bytes(b"bytes"),
        2 => heap.new_array(vec![Item::Null; 60]),
        3 => heap.new_buffer(&[b'a'; 200]),
        4 | 5 => children(3).map(|items| heap.new_array(items))?,
        6 | 7 => children(3).map(|items| heap.new_struct(items))?,
        _ => {
            let entries: Vec<_> = (0..).map(Item::Integer).zip(children(3)?).collect();
            n3::new_map(heap, &entries)?
        }
    })
}

impl n3::Host for Trees {
    fn syscall(&mut self, vm: &mut Vm, id: u32) -> Result<(), Fault> {
        let make = |heap: &mut Heap| tree(&mut Rng::with_seed(self.seed), heap, 0);
        let result = if id == syscall::id("Host.Size") {
            let item = vm.pop()?;
            Item::Integer(contents::of_items(vm.heap(), vec![item]).concat().len() as i64)
        } else if self.is_lazy {
            return vm.push_copy(0, make);
        } else {
            make(vm.heap_mut())?
        };
        vm.push(result);
        Ok(())
    }
}

fn run(text: &str, seed: u64, is_lazy: bool) -> Vm {
    let id = |name| format!("SYSCALL 0x{}", const_hex::encode(syscall::id(name).to_le_bytes()));
    let text = text
        .replace("SYSCALL Host.Size", &id("Host.Size"))
        .replace("VALUE ", &(id("Host.Value") + " "));
    let mut vm = Vm::new(n3::Rules::default(), 100_000_000);
    vm.load(assemble(Dialect::N3, &text).unwrap().into());
    vm.run(&mut Trees { seed, is_lazy });
    vm
}

fn outcome(vm: &Vm) -> (Option<&Fault>, u64, isize, Vec<String>) {
    (vm.fault(), vm.gas_consumed(), vm.item_count(), contents::of_machine(vm))
}

#[test]
fn lazy_and_whole_copies_give_the_same_run() {
    let cases = std::env::var("PROPTEST_CASES").map_or(200, |cases| cases.parse().unwrap());
    let pieces: Vec<_> = PIECES.split('|').collect();
    for seed in 0..cases {
        let rng = &mut Rng::with_seed(seed);
        let mut text = "INITSSLOT 1 ".to_owned();
        for number in 0..40 {
            let longer = format!(
                "{text}{} ",
                rng.choice(&pieces).unwrap().replace('$', &number.to_string())
            );
            let whole = run(&longer, seed, false);
            assert_eq!(outcome(&run(&longer, seed, true)), outcome(&whole), "{seed}: {longer}");
            if whole.state() == State::Halted {
                text = longer;
            }
        }
    }
}
