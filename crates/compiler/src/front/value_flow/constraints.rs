//! Turns a program into constraints for the solver.
//!
//! A user's method is analysed once for all its callers. A library method is analysed separately
//! for each call, or else `String.Concat` would mix up all the program's strings.

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};

use pila_neo_format::ItemType;

use super::{
    Sink,
    solver::{Node, Part, Rule, Solver, Source},
};
use crate::{
    error::Result,
    front::worklist::Position,
    ir::{Exit, External, Function, FunctionId, Inst, Note, Op, Origin, Prim, Program, Value},
    opt::ssa,
};

/// Beyond this many nodes, library methods too are analysed once for all their callers.
const MAX_NODES_FOR_COPIES: usize = 2_000_000;

/// One analysis of a function.
struct Instance {
    id: FunctionId,
    /// The node of the function's first value. The other values' nodes follow, and then the
    /// result's.
    first: Node,
    /// For a copy of a library method: the instance that calls it, and the user's call that led here.
    caller: Option<(Rc<Instance>, Position)>,
}

impl Instance {
    fn node(&self, value: Value) -> Node {
        self.first + value.0
    }

    fn position(&self, origin: Origin) -> Position {
        self.caller.as_ref().map_or((self.id, origin), |caller| caller.1)
    }
}

struct Constraints<'p> {
    functions: &'p [Function],
    solver: Solver,
    shared: HashMap<FunctionId, Rc<Instance>>,
    pending: Vec<Rc<Instance>>,
    first_static: Node,
    /// Whatever is thrown, which any handler may get.
    thrown: Node,
    /// The nodes in which handlers get the thrown item.
    caught: HashSet<Node>,
    sinks: Vec<(Position, Sink<usize>, Node)>,
}

/// A sink, and the index of a mark that can reach it. `None` means an item from outside the
/// contract.
pub(super) type Finding = (Position, Sink<usize>, Option<usize>);

pub(super) fn solve(program: &Program) -> Result<Vec<Finding>> {
    // In SSA form, two uses of one local variable are told apart.
    let mut functions = program.functions.clone();
    functions.iter_mut().for_each(ssa::promote);
    let mut solver = Solver::default();
    let mut constraints = Constraints {
        functions: &functions,
        first_static: solver.new_nodes(program.statics.len()),
        thrown: solver.new_nodes(1),
        caught: HashSet::new(),
        solver,
        shared: HashMap::new(),
        pending: Vec::new(),
        sinks: Vec::new(),
    };
    for &initializer in program.initializers.iter().flatten() {
        constraints.shared_instance(initializer);
    }
    program.entries.iter().for_each(|&entry| constraints.add_entry(entry));
    while let Some(instance) = constraints.pending.pop() {
        constraints.add_body(&instance);
    }
    constraints.solver.solve()?;
    let mut arrivals = Vec::new();
    for &(at, sink, node) in &constraints.sinks {
        arrivals.extend(constraints.solver.sources(node).iter().filter_map(
            |source| match *source {
                Source::ItemMark(mark) | Source::BytesMark(mark) => Some((at, sink, Some(mark))),
                Source::Foreign(_) => Some((at, sink, None)),
                Source::Object(_) => None,
            },
        ));
    }
    arrivals.sort();
    arrivals.dedup();
    Ok(arrivals)
}

impl Constraints<'_> {
    fn new_instance(
        &mut self,
        id: FunctionId,
        caller: Option<(Rc<Instance>, Position)>,
    ) -> Rc<Instance> {
        let first = self.solver.new_nodes(self.functions[id.0].value_count() + 1);
        let instance = Rc::new(Instance { id, first, caller });
        self.pending.push(instance.clone());
        instance
    }

    fn shared_instance(&mut self, id: FunctionId) -> Rc<Instance> {
        if let Some(instance) = self.shared.get(&id) {
            return instance.clone();
        }
        let instance = self.new_instance(id, None);
        self.shared.insert(id, instance.clone());
        instance
    }

    /// The instance of `id` that a call from `caller` goes to.
    fn callee(&mut self, id: FunctionId, caller: &Rc<Instance>, at: Position) -> Rc<Instance> {
        const MAX_DEPTH: usize = 32;
        let callers =
            || std::iter::successors(Some(caller), |it| it.caller.as_ref().map(|it| &it.0));
        if let Some(recursive) = callers().find(|it| it.id == id) {
            return recursive.clone();
        }
        let has_room =
            self.solver.node_count() < MAX_NODES_FOR_COPIES && callers().count() < MAX_DEPTH;
        if self.functions[id.0].source.is_none() && has_room {
            self.new_instance(id, Some((caller.clone(), at)))
        } else {
            self.shared_instance(id)
        }
    }

    fn result(&self, instance: &Instance) -> Node {
        instance.first + self.functions[instance.id.0].value_count()
    }

    fn add_entry(&mut self, id: FunctionId) {
        let instance = self.shared_instance(id);
        for &param in self.functions[id.0].params() {
            let node = instance.node(param);
            self.solver.add_source(node, Source::Foreign(node));
        }
        self.leave(self.result(&instance), (id, Origin::default()));
    }

    /// Makes `node` a sink, along with all that its objects hold at any depth.
    fn leave(&mut self, node: Node, at: Position) {
        let contents = self.solver.new_nodes(1);
        self.solver.add_rule(node, Rule::Copy(contents));
        self.solver.add_rule(contents, Rule::Load(Part::Values, contents));
        self.solver.add_rule(contents, Rule::Load(Part::Keys, contents));
        self.sinks.push((at, Sink::Outside, contents));
    }

    fn add_body(&mut self, instance: &Rc<Instance>) {
        let function = &self.functions[instance.id.0];
        self.caught.extend(function.blocks.iter().filter_map(|block| match &block.exit {
            Exit::Guard(_, [_, handler]) => {
                function.blocks[handler.block.0].params.first().map(|&item| instance.node(item))
            }
            _ => None,
        }));
        for block in &function.blocks {
            block.insts.iter().for_each(|inst| self.add_instruction(instance, inst));
            for target in block.exit.targets() {
                for (&arg, &param) in
                    target.args.iter().zip(&function.blocks[target.block.0].params)
                {
                    self.solver.add_rule(instance.node(arg), Rule::Copy(instance.node(param)));
                }
            }
            let (from, to) = match block.exit {
                Exit::Return(Some(value)) => (instance.node(value), self.result(instance)),
                Exit::Throw(value) => (instance.node(value), self.thrown),
                Exit::Guard(exception, _) => (self.thrown, instance.node(exception)),
                _ => continue,
            };
            self.solver.add_rule(from, Rule::Copy(to));
        }
    }

    fn add_instruction(&mut self, instance: &Rc<Instance>, inst: &Inst) {
        use Prim::*;
        let function = &self.functions[instance.id.0];
        let at = instance.position(inst.origin);
        let args: Vec<_> = inst.args.iter().map(|&arg| instance.node(arg)).collect();
        let result = inst.result.map_or_else(|| self.solver.new_nodes(1), |it| instance.node(it));
        let index = || function.small_constant(inst.args[1]).map(Part::At);
        let solver = &mut self.solver;
        match (&inst.op, &args[..]) {
            (&Op::Note(Note::ItemMark(mark)), &[value]) => {
                solver.add_rule(value, Rule::Copy(result));
                solver.add_source(result, Source::ItemMark(mark));
            }
            (&Op::Note(Note::BytesMark(mark)), &[value]) => {
                solver.add_rule(value, Rule::Copy(result));
                solver.add_source(result, Source::BytesMark(mark));
            }
            (Op::Note(Note::HasTag(tags, expected)), &[value]) => {
                let rule = solver.copy_by_tag(tags.clone(), *expected, result);
                solver.add_rule(value, rule);
            }
            (&Op::Note(Note::Watch(watch)), &[value]) => {
                self.sinks.push((at, Sink::Watched(watch), value))
            }
            (Op::Prim(Values) | Op::CopyStruct, &[value]) => {
                solver.add_rule(value, Rule::Copy(result))
            }
            (Op::Convert(ItemType::Array | ItemType::Struct), &[value]) => {
                solver.add_rule(value, Rule::Copy(result))
            }
            (
                Op::Note(Note::Primitive) | Op::Convert(_) | Op::Prim(Substr | Left | Right),
                &[value, ..],
            ) => solver.add_rule(value, Rule::CopyBytes(result)),
            (Op::Prim(Cat), parts) => {
                parts.iter().for_each(|&it| solver.add_rule(it, Rule::CopyBytes(result)))
            }
            (Op::Prim(MemCopy), &[buffer, _, bytes, ..]) => {
                solver.add_rule(bytes, Rule::CopyBytes(buffer))
            }
            (Op::NewArray(_) | Op::Prim(NewMap), _) => {
                solver.add_source(result, Source::Object(result))
            }
            (Op::Pack(_), fields) => {
                solver.add_source(result, Source::Object(result));
                let last = inst.args.last().and_then(|&it| function.small_constant(it));
                if let Some(tag) = last.and_then(|it| i32::try_from(it).ok()) {
                    solver.set_tag(Source::Object(result), tag);
                }
                for (index, &field) in (0..).zip(fields) {
                    solver.add_rule(result, Rule::Store(Part::At(index), field));
                }
            }
            (Op::Prim(Keys), &[map]) => {
                let keys = solver.new_nodes(1);
                solver.add_rule(map, Rule::Load(Part::Keys, keys));
                solver.add_source(result, Source::Object(result));
                solver.add_rule(result, Rule::Store(Part::Anywhere, keys));
            }
            (Op::Prim(PickItem), &[object, _]) => {
                solver.add_rule(object, Rule::Load(index().unwrap_or(Part::Values), result))
            }
            (Op::Prim(PopItem), &[list]) => solver.add_rule(list, Rule::Load(Part::Values, result)),
            (Op::Prim(SetItem | CopyItem), &[object, key, value]) => {
                solver.add_rule(object, Rule::Store(index().unwrap_or(Part::Anywhere), value));
                solver.add_rule(object, Rule::Store(Part::Keys, key));
                self.sinks.push((at, Sink::Container, value));
            }
            (Op::Prim(Append), &[list, value]) => {
                solver.add_rule(list, Rule::Store(Part::Anywhere, value));
                self.sinks.push((at, Sink::Container, value));
            }
            // These move the items to other indexes.
            (Op::Prim(Remove | Reverse), &[list, ..]) => {
                solver.add_rule(list, Rule::Load(Part::Values, result));
                solver.add_rule(list, Rule::Store(Part::Anywhere, result));
            }
            (Op::LoadStatic(id), _) => {
                solver.add_rule(self.first_static + id.0, Rule::Copy(result))
            }
            (Op::StoreStatic(id), &[value]) => {
                solver.add_rule(value, Rule::Copy(self.first_static + id.0))
            }
            (&Op::Call(id), _) => {
                // Every handler passes the same items to the method that builds an exception from
                // them. Analysing it separately for each handler would only add objects that all
                // the other handlers can get.
                let callee = match args[..] {
                    [arg] if self.caught.contains(&arg) => self.shared_instance(id),
                    _ => self.callee(id, instance, at),
                };
                for (&arg, &param) in args.iter().zip(self.functions[id.0].params()) {
                    self.solver.add_rule(arg, Rule::Copy(callee.node(param)));
                }
                self.solver.add_rule(self.result(&callee), Rule::Copy(result));
            }
            (Op::External(external), _) => self.add_external(external, &args, result, at),
            _ => {}
        }
    }

    fn add_external(&mut self, external: &External, args: &[Node], result: Node, at: Position) {
        let service = external.service().unwrap_or_default();
        if service == "Runtime.Log" {
            return;
        }
        if let Some(&key) = external.storage_key_position().and_then(|index| args.get(index)) {
            self.sinks.push((at, Sink::StorageKey, key));
        }
        args.iter().for_each(|&arg| self.leave(arg, at));
        // Storage returns bytes, contexts and iterators, none of which can be mistaken for an
        // object.
        if !service.starts_with("Storage.") {
            self.solver.add_source(result, Source::Foreign(result));
        }
    }
}
