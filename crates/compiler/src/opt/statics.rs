//! Propagates statics that never change, and splits initializers so that each part can run without
//! the rest.

use std::collections::{BTreeSet, HashMap};

use pila_neo_format::ItemType;

use super::{
    bytes::{ByteParameters, reading},
    facts::Facts,
};
use crate::ir::{
    Aliases, BlockId, Const, Exit, Function, FunctionId, Inst, Op, Prim, Program, StaticId, Value,
};

/// The statics that some code reads and writes, itself or through its calls.
#[derive(Clone, Default)]
pub(super) struct Usage {
    pub reads: BTreeSet<StaticId>,
    pub writes: BTreeSet<StaticId>,
}

impl Usage {
    pub fn of(program: &Program, roots: impl IntoIterator<Item = FunctionId>) -> Self {
        let mut usage = Self::default();
        let functions =
            program.reachable_from(roots).into_iter().map(|id| &program.functions[id.0]);
        for inst in functions.flat_map(Function::insts) {
            match inst.op {
                Op::LoadStatic(id) => _ = usage.reads.insert(id),
                Op::StoreStatic(id) => _ = usage.writes.insert(id),
                _ => {}
            }
        }
        usage
    }

    pub fn all(&self) -> impl Iterator<Item = StaticId> {
        self.reads.union(&self.writes).copied()
    }
}

/// How to rematerialise a static's value wherever it is read.
#[derive(Clone)]
enum Recipe {
    Constant(Const),
    Operation(Op, Vec<Recipe>),
}

/// Whether this gets the storage context. That faults only where storage may not be read, and there
/// any use of the context would fault too.
fn gets_context(op: &Op) -> bool {
    matches!(op, Op::External(it) if matches!(it.service(), Some("Storage.GetContext" | "Storage.GetReadOnlyContext")))
}

/// Replaces reads of statics that keep their initial value. Returns whether there were any.
pub(super) fn propagate(program: &mut Program) -> bool {
    let reachable = program.reachable();
    let (mut stores, mut is_shared) =
        (vec![0; program.statics.len()], vec![false; program.statics.len()]);
    let readers = ByteParameters::new(program);
    for function in reachable.iter().map(|id| &program.functions[id.0]) {
        count_uses(function, &readers, &mut stores, &mut is_shared);
    }
    let unwritten = program.statics.iter().zip(&stores);
    let mut recipes: Vec<_> = unwritten
        .map(|(it, &count)| (count == 0).then(|| Recipe::Constant(it.default.clone())))
        .collect();
    for group in &program.initializers {
        for (id, function, value) in set_before_read(program, group) {
            let recipe = recipe_of(function, value, 0)
                .filter(|it| matches!(it, Recipe::Constant(_)) || !is_shared[id.0]);
            recipes[id.0] = recipe.filter(|_| stores[id.0] == 1);
        }
    }
    let mut has_changed = false;
    for id in reachable {
        has_changed |= apply(&mut program.functions[id.0], &recipes);
    }
    has_changed
}

/// Counts the stores to each static, and flags those whose item may be changed or compared instead
/// of only read.
fn count_uses(
    function: &Function,
    readers: &ByteParameters,
    stores: &mut [usize],
    is_shared: &mut [bool],
) {
    let mut sources = HashMap::new();
    for block in &function.blocks {
        for inst in &block.insts {
            for (position, arg) in inst.args.iter().enumerate() {
                let Some(&StaticId(id)) = sources.get(arg) else { continue };
                // An array that is indexed at run time would have to be rebuilt at every read.
                let is_indexed = inst.op == Op::Prim(Prim::PickItem)
                    && function.constant(inst.args[1]).is_none();
                let is_test = matches!(inst.op, Op::Prim(Prim::IsNull | Prim::Assert));
                let is_context = position == 0
                    && matches!(&inst.op, Op::External(it) if it.name().contains(".Storage."));
                let is_read = reading(inst, position).is_some() || readers.has(inst, position);
                is_shared[id] |= is_indexed || !(is_test || is_context || is_read);
            }
            match (&inst.op, inst.result) {
                (Op::LoadStatic(id), Some(result)) => _ = sources.insert(result, *id),
                (Op::StoreStatic(id), _) => stores[id.0] += 1,
                _ => {}
            }
        }
        block.exit.uses().filter_map(|it| sources.get(&it)).for_each(|id| is_shared[id.0] = true);
    }
}

/// The statics that a type's initializers always set before anything can read them.
pub(super) fn set_before_read<'a>(
    program: &'a Program,
    group: &[FunctionId],
) -> Vec<(StaticId, &'a Function, Value)> {
    let mut read = BTreeSet::new();
    let mut set = Vec::new();
    for &id in group {
        let function = &program.functions[id.0];
        for inst in &function.blocks[0].insts {
            match inst.op {
                Op::LoadStatic(id) => _ = read.insert(id),
                Op::StoreStatic(id) if !read.contains(&id) => {
                    set.push((id, function, inst.args[0]))
                }
                Op::Call(callee) => read.extend(Usage::of(program, [callee]).reads),
                _ => {}
            }
        }
        if function.blocks.len() > 1 {
            read.extend(Usage::of(program, [id]).reads);
        }
    }
    set
}

fn recipe_of(function: &Function, value: Value, depth: usize) -> Option<Recipe> {
    if let Some(constant) = function.constant(value) {
        return Some(Recipe::Constant(constant.clone()));
    }
    let insts = &function.blocks[0].insts;
    let inst = insts.iter().find(|inst| inst.result == Some(value))?;
    // A nested item could be changed through its container without the analysis noticing, so only
    // the outermost item may be newly allocated.
    let is_new =
        matches!(inst.op, Op::Pack(_) | Op::Convert(ItemType::Buffer)) && inst.args.len() <= 4;
    let is_used_once =
        || function.blocks.iter().flat_map(|it| it.uses()).filter(|&it| it == value).count() == 1;
    if !(gets_context(&inst.op) || (is_new && depth == 0 && is_used_once())) {
        return None;
    }
    let args = inst.args.iter().map(|&arg| recipe_of(function, arg, depth + 1));
    Some(Recipe::Operation(inst.op.clone(), args.collect::<Option<_>>()?))
}

fn apply(function: &mut Function, recipes: &[Option<Recipe>]) -> bool {
    fn make(function: &mut Function, recipe: &Recipe, like: &Inst, out: &mut Vec<Inst>) -> Value {
        match recipe {
            Recipe::Constant(constant) => function.intern(constant.clone()),
            Recipe::Operation(op, args) => {
                let args = args.iter().map(|arg| make(function, arg, like, out)).collect();
                let result = function.new_value();
                out.push(Inst {
                    is_optional: true,
                    ..Inst::new(op.clone(), args, Some(result), like.origin)
                });
                result
            }
        }
    }
    let mut aliases = Aliases::default();
    let mut has_changed = false;
    for id in 0..function.blocks.len() {
        let mut insts = Vec::new();
        for inst in std::mem::take(&mut function.blocks[id].insts) {
            let (Op::LoadStatic(StaticId(index)) | Op::StoreStatic(StaticId(index))) = inst.op
            else {
                insts.push(inst);
                continue;
            };
            match (&recipes[index], inst.result) {
                (None, _) => insts.push(inst),
                (Some(recipe), Some(result)) => {
                    aliases.add(result, make(function, recipe, &inst, &mut insts))
                }
                (Some(_), None) => {}
            }
            has_changed |= recipes[index].is_some();
        }
        function.blocks[id].insts = insts;
    }
    function.substitute(&aliases);
    has_changed
}

/// Splits each straight-line initializer after every store that nothing later depends on.
pub(super) fn split_initializers(program: &mut Program) {
    for group in 0..program.initializers.len() {
        let wholes = std::mem::take(&mut program.initializers[group]);
        for id in wholes {
            let whole = &program.functions[id.0];
            let is_straight =
                whole.blocks.len() == 1 && matches!(whole.blocks[0].exit, Exit::Return(_));
            let parts: Vec<_> = if is_straight { cut(whole) } else { vec![whole.clone()] };
            for part in parts {
                let id = program.add(part);
                program.initializers[group].push(id);
            }
        }
    }
}

fn cut(whole: &Function) -> Vec<Function> {
    let insts = &whole.blocks[0].insts;
    let mut uses_left = whole.use_counts();
    let mut parts = Vec::new();
    let mut start = 0;
    let mut live = 0;
    for (index, inst) in insts.iter().enumerate() {
        for arg in inst.args.iter().filter(|&&arg| whole.constant(arg).is_none()) {
            uses_left[arg.0] -= 1;
            live -= usize::from(uses_left[arg.0] == 0);
        }
        live += usize::from(inst.result.is_some_and(|result| uses_left[result.0] > 0));
        if live == 0 {
            parts.push(whole.excerpt(&insts[std::mem::replace(&mut start, index + 1)..=index]));
        }
    }
    parts
}

/// Whether a function's only effect is to set statics.
pub(super) fn only_sets_statics(program: &Program, function: &Function) -> bool {
    let facts = Facts::new(function, program.dialect);
    let is_harmless = |inst: &Inst| {
        matches!(inst.op, Op::StoreStatic(_))
            || gets_context(&inst.op)
            || facts.is_droppable(function, inst, BlockId(0))
    };
    function.blocks.len() == 1
        && matches!(function.blocks[0].exit, Exit::Return(_))
        && function.insts().all(is_harmless)
}
