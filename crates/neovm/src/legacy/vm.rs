//! The machine's state, its main loop, and the API for hosts.

use std::cell::OnceCell;

use num_bigint::BigInt;
use pila_neo_format::{Dialect, Hash160, hash160, legacy::NOP};

use super::{Host, count::ItemCount, unbounded, values};
use crate::{
    ContextView, DEPTH_LIMIT, Fault, Heap, Inspect, Item, Machine, Script, State,
    fast::{DecodingBudget, Programs},
    fault::require,
    meter::{Meter, PER_DATOSHI},
    stack::Stack,
};

/// Legacy's unit of price, 0.001 GAS, in the meter's units.
pub(super) const FEE_PER_UNIT: u64 = 100_000 * PER_DATOSHI;

/// The length of a slice of a run, in the units of opcodes' prices.
const SLICE_PRICE: u64 = 1 << 12;
/// A slice also ends after this many instructions outside the fast path, because an instruction
/// that copies a megabyte costs the same as any other.
const SLICE_STEPS: usize = 64;

/// One call. Its stacks are on top of those of its callers.
#[derive(Clone, Copy)]
pub(super) struct Context {
    pub program: u32,
    pub position: usize,
    pub floor: usize,
    pub alt_floor: usize,
    /// How many items the call returns. `None` returns all of both stacks.
    pub result_count: Option<usize>,
    pub continuation: Option<u64>,
}

/// A Legacy machine. Load a script, and then run or step it through [`Machine`].
#[derive(Clone)]
pub struct Vm {
    pub(super) heap: Heap,
    pub(super) stack: Stack,
    pub(super) alt_stack: Stack,
    pub(super) count: ItemCount,
    pub(super) contexts: Vec<Context>,
    pub(super) programs: Programs,
    pub(super) decoding: DecodingBudget,
    /// Each script's hash, by program number, computed on first use.
    hashes: Vec<OnceCell<Hash160>>,
    pub(super) meter: Meter,
    state: State,
    fault: Option<Fault>,
}

impl Vm {
    /// A machine that may spend `gas_limit` datoshi, with no free allowance beyond that.
    pub fn new(gas_limit: u64) -> Self {
        Self {
            heap: Heap::reused(),
            stack: Stack::default(),
            alt_stack: Stack::default(),
            count: ItemCount::default(),
            contexts: Vec::new(),
            programs: Programs::default(),
            decoding: DecodingBudget::default(),
            hashes: Vec::new(),
            meter: Meter::new(gas_limit),
            state: State::Running,
            fault: None,
        }
    }

    /// Loads a script to run from its start, above any that is loaded.
    pub fn load(&mut self, script: Script) {
        if let Err(fault) = self.call(script, 0, None) {
            self.stop(fault);
        }
    }

    /// Starts a call, which takes the top `argument_count` items and returns everything that it
    /// leaves on the stack. When it returns, any `continuation` is passed to [`Host::resume`].
    pub fn call(
        &mut self,
        script: Script,
        argument_count: usize,
        continuation: Option<u64>,
    ) -> Result<(), Fault> {
        let program = self.program(script)?;
        self.enter(program, 0, argument_count, None)?;
        self.current().continuation = continuation;
        Ok(())
    }

    pub(super) fn program(&mut self, script: Script) -> Result<u32, Fault> {
        require(script.len() < i32::MAX as usize, || Fault::TooLarge("the script"))?;
        let program = self.programs.number(script);
        self.hashes.resize_with(self.hashes.len().max(program as usize + 1), OnceCell::new);
        Ok(program)
    }

    #[inline]
    pub(super) fn enter(
        &mut self,
        program: u32,
        position: usize,
        argument_count: usize,
        result_count: Option<usize>,
    ) -> Result<(), Fault> {
        require(self.contexts.len() < DEPTH_LIMIT, || Fault::TooDeep)?;
        self.stack.top(argument_count)?;
        let floor = self.stack.height - argument_count;
        let alt_floor = self.alt_stack.height;
        (self.stack.floor, self.alt_stack.floor) = (floor, alt_floor);
        self.contexts.push(Context {
            program,
            position,
            floor,
            alt_floor,
            result_count,
            continuation: None,
        });
        Ok(())
    }

    /// The hash of a context's script; the entry context is number 0.
    pub fn script_hash(&self, number: usize) -> Option<Hash160> {
        let program = self.contexts.get(number)?.program;
        Some(*self.hashes[program as usize].get_or_init(|| hash160(self.programs.script(program))))
    }

    /// Pushes onto the running context's stack.
    #[inline(always)]
    pub fn push(&mut self, item: Item) {
        self.stack.push(item);
    }

    /// Pushes new bytes.
    pub fn push_bytes(&mut self, bytes: &[u8]) {
        self.stack.push(self.heap.new_bytes(bytes));
    }

    /// Pops from the running context's stack.
    #[inline(always)]
    pub fn pop(&mut self) -> Result<Item, Fault> {
        self.stack.pop()
    }

    /// Pops an item as bytes.
    pub fn pop_bytes(&mut self) -> Result<Vec<u8>, Fault> {
        Ok(values::span(&self.heap, self.stack.pop()?)?.to_vec())
    }

    /// Pops an item as a number of up to 32 bytes, however many it is written in.
    pub fn pop_integer(&mut self) -> Result<BigInt, Fault> {
        let (bytes, len) = values::bounded(&self.heap, self.stack.pop()?)?.to_le_bytes();
        Ok(BigInt::from_signed_bytes_le(&bytes[..len]))
    }

    /// The heap, for allocating items.
    pub fn heap_mut(&mut self) -> &mut Heap {
        &mut self.heap
    }

    /// Charges a price in thousandths of a GAS.
    #[inline]
    pub fn charge(&mut self, price: u64) -> Result<(), Fault> {
        self.meter.charge(price.saturating_mul(FEE_PER_UNIT))
    }

    #[inline(always)]
    pub(super) fn current(&mut self) -> &mut Context {
        self.contexts.last_mut().expect("an instruction runs in a context")
    }

    #[cold]
    fn stop(&mut self, fault: Fault) {
        self.state = State::Faulted;
        self.fault = Some(fault);
    }

    #[inline(never)]
    fn step(&mut self, host: &mut dyn Host) {
        let depth = self.contexts.len();
        let Some(position) = self.contexts.last().map(|context| context.position) else {
            self.state = State::Halted;
            return;
        };
        self.count.is_upper_bound = false;
        let mut result = self.execute(host);
        if result.is_ok() && self.heap.wants_collection() {
            result =
                self.heap.collect(self.stack.all().iter().chain(self.alt_stack.all()).copied());
        }
        if let Err(fault) = result {
            if let Some(context) = self.contexts.get_mut(depth - 1) {
                context.position = position;
            }
            self.stop(fault);
        } else if self.contexts.is_empty() {
            self.state = State::Halted;
        }
    }

    /// Skips a run of `NOP`s at once. They are free, and a script can have a million.
    #[inline]
    fn skip_nops(&mut self) {
        if let Some(context) = self.contexts.last_mut()
            && let Some(code @ [NOP, ..]) =
                self.programs.script(context.program).get(context.position..)
        {
            let count = unbounded::leading(code, NOP);
            context.position += count;
            self.meter.steps += count as u64;
        }
    }
}

impl<H: Host> Machine<H> for Vm {
    fn run_slice(&mut self, host: &mut H) -> State {
        self.meter.begin_slice(SLICE_PRICE * FEE_PER_UNIT);
        self.count.is_upper_bound = false;
        for _ in 0..SLICE_STEPS {
            if self.state != State::Running || !self.meter.is_in_slice() {
                break;
            }
            self.run_fast_path();
            self.skip_nops();
            self.step(host);
        }
        self.state
    }

    fn step_into(&mut self, host: &mut H) -> State {
        if self.state == State::Running {
            self.step(host);
        }
        self.state
    }
}

impl Inspect for Vm {
    fn dialect(&self) -> Dialect {
        Dialect::Legacy
    }

    fn state(&self) -> State {
        self.state
    }

    fn fault(&self) -> Option<&Fault> {
        self.fault.as_ref()
    }

    fn depth(&self) -> usize {
        self.contexts.len()
    }

    fn context(&self, number: usize) -> Option<ContextView<'_>> {
        let context = self.contexts.get(number)?;
        let callee = self.contexts.get(number + 1);
        let (top, alt_top) = callee.map_or((self.stack.height, self.alt_stack.height), |callee| {
            (callee.floor, callee.alt_floor)
        });
        Some(ContextView {
            script: self.programs.script(context.program),
            position: context.position,
            instance: 0,
            stack: &self.stack.all()[context.floor..top],
            alt_stack: &self.alt_stack.all()[context.alt_floor..alt_top],
            statics: &[],
            locals: &[],
            arguments: &[],
        })
    }

    fn results(&self) -> &[Item] {
        if self.state == State::Halted { self.stack.all() } else { &[] }
    }

    fn heap(&self) -> &Heap {
        &self.heap
    }

    fn gas_consumed(&self) -> u64 {
        self.meter.datoshi()
    }

    fn gas_left(&self) -> u64 {
        self.meter.datoshi_left()
    }

    fn steps(&self) -> u64 {
        self.meter.steps
    }
}
