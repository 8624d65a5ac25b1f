//! Finds what else can hold a byte array when one of its bytes is written.
//!
//! Within a function, a forward analysis gives each live variable and value the allocations that it
//! may refer to. Anything that has been in a field, a static or an element that was assigned is
//! *shared*, and is not followed further. Between functions, a summary says what each does with its
//! parameters.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use pila_neo_format::ItemType;

use super::{
    is_write,
    liveness::{Holder, Liveness},
};
use crate::{
    front::worklist::Position,
    ir::{Exit, Function, FunctionId, Inst, Note, Op, Prim, Program, Target, Value, Var},
};

const WRITE_IS_SEEN: &str = "Legacy cannot change a byte in place, so this write would be lost to a field, an element or another variable that holds the same array; write to a copy in a local variable, and assign that back";
const CALL_IS_SEEN: &str = "Legacy cannot change a byte in place, so what this call writes into its argument would be lost to the caller; have the method return the changed array, and do not use the old one again";

/// A part of what one instruction made, or of a parameter.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Whole,
    /// An element of an array that came from outside, where no two elements are one byte array.
    Element(i128),
    Any,
}

/// What a holder may refer to, directly or through its elements.
#[derive(Clone, Default, PartialEq)]
struct Referents {
    /// Each is named by the value that first held it.
    allocations: BTreeSet<(Value, Part)>,
    is_shared: bool,
}

impl Referents {
    fn new(value: Value, part: Part) -> Self {
        Self { allocations: [(value, part)].into(), is_shared: false }
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.allocations.iter().any(|&(origin, part)| {
            let parts = other.allocations.range((origin, Part::Whole)..=(origin, Part::Any));
            parts.into_iter().any(|it| match (part, it.1) {
                (Part::Element(left), Part::Element(right)) => left == right,
                _ => true,
            })
        })
    }

    fn add(&mut self, other: &Self) {
        self.allocations.extend(&other.allocations);
        self.is_shared |= other.is_shared;
    }

    /// With `part` in place of each allocation that is whole.
    fn narrowed(&self, part: Part) -> Self {
        let narrow = |&(origin, old)| (origin, if old == Part::Whole { part } else { old });
        Self { allocations: self.allocations.iter().map(narrow).collect(), ..*self }
    }
}

#[derive(Clone, Default, PartialEq)]
struct State {
    referents: BTreeMap<Holder, Referents>,
    /// The variables that certainly hold a value.
    equal: BTreeSet<(Value, Var)>,
}

impl State {
    fn of(&self, holder: Holder) -> Referents {
        self.referents.get(&holder).cloned().unwrap_or_default()
    }

    fn variables_with(&self, value: Value) -> Vec<Var> {
        self.equal.range((value, Var(0))..=(value, Var(usize::MAX))).map(|it| it.1).collect()
    }

    fn store(&mut self, variable: Var, value: Value) {
        self.equal.retain(|it| it.1 != variable);
        if let Some(referents) = self.referents.get(&Holder::Value(value)).cloned() {
            self.equal.insert((value, variable));
            self.referents.insert(Holder::Var(variable), referents);
        } else {
            self.referents.remove(&Holder::Var(variable));
        }
    }

    fn keep(&mut self, is_live: impl Fn(&Holder) -> bool) {
        self.referents.retain(|holder, _| is_live(holder));
        self.equal.retain(|it| is_live(&Holder::Value(it.0)) && is_live(&Holder::Var(it.1)));
    }

    fn join(&mut self, other: &Self) {
        for (holder, referents) in &other.referents {
            self.referents.entry(*holder).or_default().add(referents);
        }
        self.equal.retain(|it| other.equal.contains(it));
    }
}

/// What a function does, by the indices of its parameters.
#[derive(Clone, Default, PartialEq)]
struct Summary {
    shares: BTreeSet<usize>,
    writes: BTreeSet<usize>,
    returns: BTreeSet<usize>,
    returns_shared: bool,
}

/// For each write in a function, by its result, the variables that must get the new array.
type Stores = HashMap<Value, Vec<Var>>;

/// The stores for each function, or else the place of a write that cannot be compiled and why.
pub(super) fn analyse(program: &Program) -> Result<Vec<Stores>, (Position, &'static str)> {
    let functions = &program.functions;
    let mut callers = vec![BTreeSet::new(); functions.len()];
    for (id, function) in functions.iter().enumerate() {
        function.callees().for_each(|callee| _ = callers[callee.0].insert(id));
    }
    let entries: BTreeSet<_> = program.entries.iter().map(|it| it.0).collect();
    let mut summaries = vec![Summary::default(); functions.len()];
    let mut results = vec![(Stores::new(), None); functions.len()];
    let mut pending: BTreeSet<_> = (0..functions.len()).collect();
    while let Some(id) = pending.pop_last() {
        let mut analysis = Analysis {
            function: &functions[id],
            summaries: &summaries,
            summary: summaries[id].clone(),
            stores: Stores::new(),
            refusal: None,
        };
        analysis.run(callers[id].is_subset(&entries));
        let Analysis { summary, stores, refusal, .. } = analysis;
        results[id] = (stores, refusal.map(|(inst, why)| ((FunctionId(id), inst.origin), why)));
        if summary != summaries[id] {
            summaries[id] = summary;
            pending.extend(&callers[id]);
        }
    }
    results.into_iter().map(|(stores, refusal)| refusal.map_or(Ok(stores), Err)).collect()
}

struct Analysis<'p, 's> {
    function: &'p Function,
    summaries: &'s [Summary],
    summary: Summary,
    stores: Stores,
    refusal: Option<(&'p Inst, &'static str)>,
}

impl<'p> Analysis<'p, '_> {
    /// `is_outermost` says that the function's arguments come straight from the contract's caller.
    fn run(&mut self, is_outermost: bool) {
        let function = self.function;
        let liveness = Liveness::of(function);
        let part = if is_outermost { Part::Whole } else { Part::Any };
        let mut start = State::default();
        for &param in function.params() {
            start.referents.insert(Holder::Value(param), Referents::new(param, part));
        }
        for (index, variable) in function.variables.iter().enumerate() {
            if let Some(&param) = variable.parameter.and_then(|it| function.params().get(it)) {
                start.store(Var(index), param);
            }
        }
        start.keep(|it| liveness.at_start[0].contains(it));
        let mut states = BTreeMap::from([(0, start)]);
        let mut pending = BTreeSet::from([0]);
        while let Some(index) = pending.pop_first() {
            let block = &function.blocks[index];
            let mut state = states[&index].clone();
            for (inst, deaths) in block.insts.iter().zip(&liveness.deaths[index]) {
                self.step(&mut state, inst, deaths);
                state.keep(|it| !deaths.contains(it));
            }
            if let Exit::Return(Some(value)) = block.exit {
                let result = state.of(Holder::Value(value));
                self.summary.returns.extend(self.parameters_in(&result));
                self.summary.returns_shared |= result.is_shared;
            }
            for target in block.exit.targets() {
                let next = target.block.0;
                let mut arriving = self.along(&state, target);
                arriving.keep(|it| liveness.at_start[next].contains(it));
                states.get(&next).inspect(|earlier| arriving.join(earlier));
                if states.get(&next) != Some(&arriving) {
                    states.insert(next, arriving);
                    pending.insert(next);
                }
            }
        }
    }

    fn along(&self, state: &State, target: &Target) -> State {
        let mut next = state.clone();
        for (&param, &arg) in self.function.blocks[target.block.0].params.iter().zip(&target.args) {
            next.referents.insert(Holder::Value(param), state.of(Holder::Value(arg)));
            next.equal.retain(|it| it.0 != param);
            next.equal.extend(state.variables_with(arg).into_iter().map(|it| (param, it)));
        }
        next
    }

    fn parameters_in(&self, referents: &Referents) -> Vec<usize> {
        let index_of = |origin| self.function.params().iter().position(|&it| it == origin);
        referents.allocations.iter().filter_map(|it| index_of(it.0)).collect()
    }

    fn share(&mut self, state: &mut State, shared: &Referents) {
        self.summary.shares.extend(self.parameters_in(shared));
        for referents in state.referents.values_mut() {
            referents.is_shared |= referents.overlaps(shared);
        }
    }

    /// Refuses a change to `array` unless all that can hold it is among the `exempt`.
    fn change(&mut self, state: &State, array: &Referents, exempt: &[Holder], inst: &'p Inst) {
        self.summary.writes.extend(self.parameters_in(array));
        let mut others = state.referents.iter().filter(|it| !exempt.contains(it.0));
        if array.is_shared || others.any(|it| it.1.overlaps(array)) {
            let why = if is_write(inst) { WRITE_IS_SEEN } else { CALL_IS_SEEN };
            self.refusal.get_or_insert((inst, why));
        }
    }

    fn step(&mut self, state: &mut State, inst: &'p Inst, deaths: &[Holder]) {
        let args: Vec<_> = inst.args.iter().map(|&it| state.of(Holder::Value(it))).collect();
        let new = |part| inst.result.map(|it| Referents::new(it, part)).unwrap_or_default();
        let mut holders = Vec::new();
        let result = match inst.op {
            _ if is_write(inst) => {
                holders = state.variables_with(inst.args[0]);
                let exempt = holders.iter().copied().map(Holder::Var).chain(deaths.iter().copied());
                self.change(state, &args[0], &exempt.collect::<Vec<_>>(), inst);
                self.stores.extend(inst.result.map(|it| (it, holders.clone())));
                new(Part::Whole)
            }
            Op::Load(variable) => {
                state.equal.extend(inst.result.map(|it| (it, variable)));
                state.of(Holder::Var(variable))
            }
            Op::Store(variable) => return state.store(variable, inst.args[0]),
            Op::LoadStatic(_) => Referents { is_shared: true, ..new(Part::Any) },
            Op::StoreStatic(_) | Op::Prim(Prim::SetItem | Prim::CopyItem | Prim::Append) => {
                return args.iter().for_each(|it| self.share(state, it));
            }
            Op::Prim(Prim::PickItem) => {
                let index = self.function.small_constant(inst.args[1]);
                args[0].narrowed(index.map_or(Part::Any, Part::Element))
            }
            Op::Pack(_)
            | Op::Convert(ItemType::Array | ItemType::Struct)
            | Op::CopyStruct
            | Op::Prim(Prim::Keys | Prim::Values) => {
                let mut container = new(Part::Any);
                args.iter().for_each(|it| container.add(&it.narrowed(Part::Any)));
                container
            }
            Op::Call(callee) => self.call(state, inst, callee, &args, deaths),
            Op::Note(Note::Primitive) | Op::Convert(_) | Op::External(_) => new(Part::Whole),
            Op::Note(_) => {
                let variables = state.variables_with(inst.args[0]).into_iter();
                state.equal.extend(variables.filter_map(|it| Some((inst.result?, it))));
                args[0].clone()
            }
            _ if inst.op.allocates() => new(Part::Whole),
            _ => return,
        };
        if let Some(value) = inst.result {
            state.referents.insert(Holder::Value(value), result);
            holders.into_iter().for_each(|variable| state.store(variable, value));
        }
    }

    fn call(
        &mut self,
        state: &mut State,
        inst: &'p Inst,
        callee: FunctionId,
        args: &[Referents],
        deaths: &[Holder],
    ) -> Referents {
        let summary = &self.summaries[callee.0];
        for &index in &summary.writes {
            self.change(state, &args[index], deaths, inst);
            if args.iter().filter(|it| it.overlaps(&args[index])).count() > 1 {
                self.refusal.get_or_insert((inst, CALL_IS_SEEN));
            }
        }
        summary.shares.iter().for_each(|&index| self.share(state, &args[index]));
        let mut result = inst.result.map(|it| Referents::new(it, Part::Any)).unwrap_or_default();
        result.is_shared = summary.returns_shared;
        for &index in &summary.returns {
            result.add(&state.of(Holder::Value(inst.args[index])).narrowed(Part::Any));
        }
        result
    }
}
