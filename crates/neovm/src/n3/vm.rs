//! The machine's state, its main loop, and the API for hosts.

use std::{mem, ops::Range, sync::Arc};

use pila_neo_format::Dialect;

use super::{Host, Rules, instructions::Decoded, operators, references::References, tries::Try};
use crate::{
    CodeCache, ContextView, DEPTH_LIMIT, Fault, Heap, ITEM_LIMIT, Inspect, Item, Machine, Script,
    State,
    fast::{DecodingBudget, Programs},
    fault::require,
    meter::{Meter, PER_DATOSHI},
    stack::Stack,
};

/// A limit on the total that unmetered code may use, in datoshi, so that it still terminates.
const UNMETERED_GAS: u64 = 1_000 * crate::DATOSHI_PER_GAS;

/// The length of a slice of a run, in the units of opcodes' prices. At the usual fee factor it is
/// 0.16 GAS. Shorter slices would slow down loops around expensive but quick instructions, such as
/// `SETITEM`.
const SLICE_PRICE: u64 = 1 << 19;

/// One loading of a script. The contexts that `CALL` creates within it share this.
#[derive(Clone)]
pub(super) struct Instance {
    /// Unique to this instance, so that a pointer is valid only in the instance that made it.
    pub serial: u32,
    pub statics: Vec<Item>,
    pub floor: usize,
    pub result_count: Option<usize>,
    /// The number of contexts below this instance's first.
    pub depth: usize,
    /// See [`Call::continuation`].
    pub continuation: Option<u64>,
}

/// One call. Its slots and handlers are on top of those of its callers.
#[derive(Clone, Copy)]
pub(super) struct Context {
    pub program: u32,
    pub position: u32,
    /// The index of the context's first local. Its arguments follow its locals.
    pub slots: u32,
    pub local_count: u32,
    pub tries: u32,
}

impl Context {
    /// A context above so many slots and `try` blocks.
    #[inline(always)]
    pub(super) fn new(program: u32, position: u32, slots: usize, tries: usize) -> Self {
        Self { program, position, slots: slots as u32, local_count: 0, tries: tries as u32 }
    }
}

/// A call that a host makes.
#[derive(Clone, Debug, Default)]
pub struct Call {
    /// The position in the script at which the call starts.
    pub position: usize,
    /// The arguments. The first ends up on top of the callee's stack.
    pub arguments: Vec<Item>,
    /// How many items the callee must leave, or `None` for any number.
    pub result_count: Option<usize>,
    /// Passed to [`Host::resume`] when the call ends.
    pub continuation: Option<u64>,
}

/// An N3 machine. Load a script, and then run or step it through [`Machine`].
#[derive(Clone)]
pub struct Vm {
    pub(super) rules: Rules,
    pub(super) heap: Heap,
    pub(super) stack: Stack,
    pub(super) slots: Stack,
    pub(super) references: References,
    pub(super) contexts: Vec<Context>,
    pub(super) instances: Vec<Instance>,
    pub(super) tries: Vec<Try>,
    /// The exception that is pending while a `finally` block runs.
    pub(super) exception: Option<Item>,
    pub(super) programs: Programs,
    pub(super) decoding: DecodingBudget,
    pub(super) meter: Meter,
    /// The meter that is not running: see [`Self::set_metered`].
    other_meter: Meter,
    is_metered: bool,

    loaded: u32,
    state: State,
    fault: Option<Fault>,
}

impl Vm {
    /// A machine that may spend `gas_limit` datoshi.
    pub fn new(rules: Rules, gas_limit: u64) -> Self {
        Self {
            rules,
            heap: Heap::reused(),
            stack: Stack::default(),
            slots: Stack::default(),
            references: References::default(),
            contexts: Vec::with_capacity(16),
            instances: Vec::with_capacity(8),
            tries: Vec::new(),
            exception: None,
            programs: Programs::default(),
            decoding: DecodingBudget::default(),
            meter: Meter::new(gas_limit),
            other_meter: Meter::new(UNMETERED_GAS),
            is_metered: true,

            loaded: 0,
            state: State::Running,
            fault: None,
        }
    }

    /// Makes the machine take decoded scripts from a cache, and put them back when it is dropped.
    pub fn with_cache(mut self, cache: Arc<CodeCache>) -> Self {
        self.programs.cache = Some(cache);
        self
    }

    /// Loads a script to run from its start, above any that is loaded.
    pub fn load(&mut self, script: Script) {
        if let Err(fault) = self.call(script, Call::default()) {
            self.stop(fault);
        }
    }

    /// Starts a call, with a stack and static fields of its own.
    pub fn call(&mut self, script: Script, call: Call) -> Result<(), Fault> {
        require(script.len() < i32::MAX as usize, || Fault::TooLarge("the script"))?;
        let program = self.programs.number(script);
        let depth = self.contexts.len();
        let floor = self.stack.height;
        self.enter(program, call.position as i64)?;
        self.loaded = self.loaded.wrapping_add(1);
        self.instances.push(Instance {
            serial: self.loaded,
            statics: Vec::new(),
            floor,
            result_count: call.result_count,
            depth,
            continuation: call.continuation,
        });
        self.stack.floor = floor;
        call.arguments.into_iter().rev().for_each(|argument| self.push(argument));
        Ok(())
    }

    /// Starts a call within the running script, as `CALL` does. This is how `_initialize` runs.
    #[inline]
    pub fn call_within(&mut self, position: usize) -> Result<(), Fault> {
        let program = self.contexts.last().ok_or(Fault::Invalid("no script is loaded"))?.program;
        self.enter(program, position as i64)
    }

    #[inline(always)]
    pub(super) fn enter(&mut self, program: u32, position: i64) -> Result<(), Fault> {
        let position = self.checked_position(program, position)?;
        require(self.contexts.len() < DEPTH_LIMIT, || Fault::TooDeep)?;
        self.contexts.push(Context::new(program, position, self.slots.height, self.tries.len()));
        Ok(())
    }

    /// Checks a call's target. The end of the script is a valid one.
    #[inline(always)]
    pub(super) fn checked_position(&self, program: u32, position: i64) -> Result<u32, Fault> {
        require(position as u64 <= self.programs.script(program).len() as u64, || Fault::BadTarget)
            .map(|()| position as u32)
    }

    /// Pushes onto the running context's stack.
    #[inline(always)]
    pub fn push(&mut self, item: Item) {
        self.stack.push(item);
        self.references.acquire(&mut self.heap, item);
    }

    /// Pops from the running context's stack.
    #[inline]
    pub fn pop(&mut self) -> Result<Item, Fault> {
        if self.stack.peek(0)?.is_mutable() {
            self.complete_copies();
        }
        self.take()
    }

    /// [`Self::pop`] for instructions. It may return a lazy copy.
    #[inline(always)]
    pub(super) fn take(&mut self) -> Result<Item, Fault> {
        let item = self.stack.pop()?;
        self.references.release(&mut self.heap, item);
        Ok(item)
    }

    /// Pops an item as bytes.
    pub fn pop_bytes(&mut self) -> Result<Vec<u8>, Fault> {
        let item = self.pop()?;
        Ok(operators::span(&self.heap, item)?.to_vec())
    }

    /// The running context's stack, bottom first.
    #[inline]
    pub fn stack(&self) -> &[Item] {
        &self.stack.all()[self.stack.floor..]
    }

    /// The position of the running context's next instruction.
    #[inline]
    pub fn position(&self) -> Option<usize> {
        self.contexts.last().map(|context| context.position as usize)
    }

    /// The heap, for allocating items.
    #[inline]
    pub fn heap_mut(&mut self) -> &mut Heap {
        &mut self.heap
    }

    /// Charges a price in the units of opcodes' prices.
    #[inline]
    pub fn charge(&mut self, price: u64) -> Result<(), Fault> {
        self.meter.charge(self.rules.scaled(price))
    }

    /// Charges a fee that the fee factor does not scale.
    #[inline]
    pub fn charge_datoshi(&mut self, fee: u64) -> Result<(), Fault> {
        self.meter.charge(fee.saturating_mul(PER_DATOSHI))
    }

    /// Stops or resumes charging. Code that is not metered faults once it would have cost 1,000 GAS.
    #[inline]
    pub fn set_metered(&mut self, is_metered: bool) {
        if mem::replace(&mut self.is_metered, is_metered) != is_metered {
            self.other_meter.steps = self.meter.steps;
            mem::swap(&mut self.meter, &mut self.other_meter);
        }
    }

    fn paid_meter(&self) -> &Meter {
        if self.is_metered { &self.meter } else { &self.other_meter }
    }

    /// The GAS left, in whole datoshi.
    pub fn gas_left(&self) -> u64 {
        self.paid_meter().datoshi_left()
    }

    /// Whether an exception is being unwound.
    #[inline]
    pub fn is_throwing(&self) -> bool {
        self.exception.is_some()
    }

    /// Makes a compound and the compounds in it read-only: an instruction that changes one faults.
    pub fn freeze(&mut self, item: Item) {
        let mut pending = vec![item];
        while let Some(item) = pending.pop() {
            if item.is_compound() && self.heap.facts.frozen.insert(item) {
                self.heap.compounds_in(item, &mut pending);
            }
        }
    }

    /// The item count, which must not exceed 2,048 after any instruction.
    #[inline(always)]
    pub fn item_count(&self) -> isize {
        (self.stack.height + self.slots.height) as isize + self.references.others
    }

    #[inline(always)]
    pub(super) fn current(&mut self) -> &mut Context {
        self.contexts.last_mut().expect("an instruction runs in a context")
    }

    #[inline(always)]
    pub(super) fn instance(&mut self) -> &mut Instance {
        self.instances.last_mut().expect("a context has an instance")
    }

    #[cold]
    fn stop(&mut self, fault: Fault) {
        self.references.release_dropped(&mut self.heap);
        self.state = State::Faulted;
        self.fault = Some(fault);
    }

    #[inline(never)]
    fn step(&mut self, host: &mut dyn Host) {
        let Some(&Context { program, position, .. }) = self.contexts.last() else {
            self.state = State::Halted;
            return;
        };
        match Dialect::N3.decode(self.programs.script(program), position as usize) {
            Ok(instruction) => {
                let fee = self.rules.scaled(instruction.row.price.into());
                self.perform(host, Decoded::new(&instruction), fee);
            }
            Err(error) => self.stop(error.into()),
        }
    }

    #[inline(always)]
    fn perform(&mut self, host: &mut dyn Host, instruction: Decoded, fee: u64) {
        let depth = self.contexts.len();
        if let Err(fault) = self.try_perform(host, instruction, fee) {
            if let Some(context) = self.contexts.get_mut(depth - 1) {
                context.position = instruction.position as u32;
            }
            self.stop(fault);
        } else if self.contexts.is_empty() {
            self.state = State::Halted;
        }
    }

    #[inline(always)]
    fn try_perform(
        &mut self,
        host: &mut dyn Host,
        instruction: Decoded,
        fee: u64,
    ) -> Result<(), Fault> {
        self.meter.steps += 1;
        self.meter.charge(fee)?;
        self.current().position = instruction.end as u32;
        if self.heap.has_lazy_copies() {
            self.prepare_copies(instruction.opcode);
        }
        self.execute(host, instruction)?;
        self.references.release_dropped(&mut self.heap);
        require(self.item_count() <= ITEM_LIMIT as isize, || Fault::TooManyItems)?;
        if self.heap.wants_collection() { self.collect() } else { Ok(()) }
    }

    #[cold]
    fn collect(&mut self) -> Result<(), Fault> {
        self.with_roots(|heap, roots| heap.collect(roots))
    }

    /// Calls `work` with the heap and the garbage collector's roots.
    #[inline(never)]
    pub(super) fn with_roots<T>(
        &mut self,
        work: impl FnOnce(&mut Heap, &mut dyn Iterator<Item = Item>) -> T,
    ) -> T {
        let statics = self.instances.iter().flat_map(|instance| &instance.statics);
        let held = self.stack.all().iter().chain(self.slots.all()).chain(statics);
        work(
            &mut self.heap,
            &mut held.chain(&self.references.dropped).copied().chain(self.exception),
        )
    }

    #[inline(never)]
    fn run_one_slice(&mut self, host: &mut dyn Host) {
        self.meter.begin_slice(self.rules.scaled(SLICE_PRICE));
        self.other_meter.begin_slice(self.rules.scaled(SLICE_PRICE));
        // A host may have popped items since the last instruction.
        self.references.release_dropped(&mut self.heap);
        while self.state == State::Running && self.meter.is_in_slice() {
            // The fast path handles neither frozen compounds nor lazy copies.
            if self.heap.facts.frozen.is_empty() && !self.heap.has_lazy_copies() {
                self.run_fast_path();
            }
            self.step(host);
        }
    }

    #[inline(never)]
    fn step_once(&mut self, host: &mut dyn Host) {
        if self.state == State::Running {
            self.step(host);
        }
    }

    fn slot_range(&self, number: usize) -> Range<usize> {
        let end =
            self.contexts.get(number + 1).map_or(self.slots.height, |callee| callee.slots as usize);
        self.contexts[number].slots as usize..end
    }
}

impl<H: Host> Machine<H> for Vm {
    fn run_slice(&mut self, host: &mut H) -> State {
        self.run_one_slice(host);
        self.complete_copies();
        self.state
    }

    fn step_into(&mut self, host: &mut H) -> State {
        self.step_once(host);
        self.complete_copies();
        self.state
    }
}

impl Inspect for Vm {
    fn dialect(&self) -> Dialect {
        Dialect::N3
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
        let later = self.instances.partition_point(|instance| instance.depth <= number);
        let instance = &self.instances[later - 1];
        let top = self.instances.get(later).map_or(self.stack.height, |callee| callee.floor);
        let (locals, arguments) =
            self.slots.cells[self.slot_range(number)].split_at(context.local_count as usize);
        Some(ContextView {
            script: self.programs.script(context.program),
            position: context.position as usize,
            instance: later - 1,
            stack: &self.stack.all()[instance.floor..top],
            alt_stack: &[],
            statics: &instance.statics,
            locals,
            arguments,
        })
    }

    fn results(&self) -> &[Item] {
        if self.state == State::Halted { self.stack.all() } else { &[] }
    }

    #[inline]
    fn heap(&self) -> &Heap {
        &self.heap
    }

    #[inline]
    fn gas_consumed(&self) -> u64 {
        self.paid_meter().datoshi()
    }

    fn gas_left(&self) -> u64 {
        self.gas_left()
    }

    fn steps(&self) -> u64 {
        self.meter.steps
    }
}
