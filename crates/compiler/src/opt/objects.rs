//! Escape analysis and scalar replacement. An object's fields stay in SSA values until it escapes,
//! and only then is it built, with one `PACK`.

use std::collections::{BTreeMap, HashMap, HashSet};

use pila_neo_format::ItemType;

use super::ssa;
use crate::ir::{Aliases, BlockId, Dominators, Exit, Function, Inst, Op, Prim, Value, Var};

/// A block and an instruction's index in it. The index after the last instruction is the block's
/// exit.
type Position = (BlockId, usize);

#[derive(Clone, Copy)]
enum Access {
    Get(usize),
    Set(usize),
    Size,
    Copy,
    /// Removes all items, before as many are appended again. Each of those appends is a `Set`.
    Clear,
}

fn access(function: &Function, inst: &Inst, length: usize) -> Option<Access> {
    let index =
        || usize::try_from(function.small_constant(inst.args[1])?).ok().filter(|&it| it < length);
    match inst.op {
        Op::Prim(Prim::PickItem) => index().map(Access::Get),
        Op::Prim(Prim::SetItem) => index().map(Access::Set),
        Op::Prim(Prim::Size) => Some(Access::Size),
        Op::CopyStruct => Some(Access::Copy),
        _ => None,
    }
}

/// If `insts` start by clearing an object and then append `length` items to it, as assigning a whole
/// struct does, the indices of the appends.
fn refills(insts: &[Inst], length: usize) -> Option<Vec<usize>> {
    let object = *insts[0].args.first().filter(|_| insts[0].op == Op::Prim(Prim::Clear))?;
    let near = insts.iter().enumerate().skip(1).take(4 * length);
    let uses = near.filter(|it| it.1.args.contains(&object)).take(length);
    let appends: Vec<_> = uses
        .take_while(|it| it.1.op == Op::Prim(Prim::Append) && it.1.args[1] != object)
        .map(|it| it.0)
        .collect();
    (appends.len() == length).then_some(appends)
}

struct Object {
    pack: Inst,
    made_at: Position,
    accesses: Vec<(Position, Access)>,
    escapes: Vec<Position>,
}

enum Change {
    Scatter(Vec<Var>),
    Access(Vec<Var>, Access),
}

/// Whether it changed anything.
pub(super) fn run(function: &mut Function) -> bool {
    let objects = collect_uses(function);
    let dominators = Dominators::new(function);
    let is_header = |id: &BlockId| dominators.predecessors[id.0].iter().any(|edge| edge.0 >= *id);
    let loop_headers: Vec<_> = (0..function.blocks.len()).map(BlockId).filter(is_header).collect();
    let mut changes = HashMap::new();
    let mut materializations = HashMap::<Position, Vec<_>>::new();
    for object in objects.into_values().filter(|object| !object.accesses.is_empty()) {
        let point = materialization_point(function, &dominators, &loop_headers, &object);
        let is_before = |at: Position| point.is_none_or(|point| !is_after(&dominators, point, at));
        let early: Vec<_> = object.accesses.iter().filter(|it| is_before(it.0)).collect();
        if early.is_empty() {
            continue;
        }
        let fields: Vec<_> = object.pack.args.iter().map(|_| function.new_variable()).collect();
        for &&(at, access) in &early {
            let needed = match access {
                Access::Get(index) | Access::Set(index) => vec![fields[index]],
                Access::Size | Access::Copy => fields.clone(),
                Access::Clear => Vec::new(),
            };
            changes.insert(at, Change::Access(needed, access));
        }
        changes.insert(object.made_at, Change::Scatter(fields.clone()));
        point.into_iter().for_each(|it| {
            materializations.entry(it).or_default().push((object.pack.clone(), fields.clone()))
        });
    }
    if changes.is_empty() {
        return false;
    }
    rewrite(function, &changes, materializations);
    ssa::promote(function);
    true
}

fn collect_uses(function: &Function) -> BTreeMap<Value, Object> {
    let mut objects = BTreeMap::<Value, Object>::new();
    for (id, block) in function.blocks.iter().enumerate() {
        let mut planned = HashMap::new();
        for (index, inst) in block.insts.iter().enumerate() {
            let at = (BlockId(id), index);
            for (position, arg) in inst.args.iter().enumerate() {
                let Some(object) = objects.get_mut(arg) else { continue };
                let length = object.pack.args.len();
                if let Some(appends) = refills(&block.insts[index..], length) {
                    planned.insert(index, Access::Clear);
                    planned.extend(
                        appends.iter().zip(0..).map(|it| (index + it.0, Access::Set(it.1))),
                    );
                }
                let access = planned.get(&index).copied().or(access(function, inst, length));
                match access.filter(|_| position == 0) {
                    Some(access) => object.accesses.push((at, access)),
                    None => object.escapes.push(at),
                }
            }
            if let (Op::Pack(_), Some(result)) = (&inst.op, inst.result) {
                objects.insert(
                    result,
                    Object {
                        pack: inst.clone(),
                        made_at: at,
                        accesses: Default::default(),
                        escapes: Default::default(),
                    },
                );
            }
        }
        for value in block.exit.uses() {
            objects
                .entry(value)
                .and_modify(|object| object.escapes.push((BlockId(id), block.end())));
        }
    }
    objects
}

fn is_after(dominators: &Dominators, point: Position, at: Position) -> bool {
    if point.0 == at.0 { point.1 <= at.1 } else { dominators.dominates(point.0, at.0) }
}

/// The latest point at which to build the object, or `None` if it never escapes. The point must
/// come before every escape and run at most once, and each access must be always before it or
/// always after it.
fn materialization_point(
    function: &Function,
    dominators: &Dominators,
    loop_headers: &[BlockId],
    object: &Object,
) -> Option<Position> {
    let home = object.made_at.0;
    let mut block = object.escapes.iter().map(|at| at.0).reduce(|a, b| dominators.common(a, b))?;
    // Only a loop leads back from beyond the last block that matters.
    let last = object.accesses.iter().map(|it| it.0.0).fold(block, BlockId::max);
    let has_loop = loop_headers.partition_point(|&it| it <= home)
        < loop_headers.partition_point(|&it| it <= last);
    let matters =
        |it: BlockId| (has_loop || it <= last) && it != home && dominators.dominates(home, it);
    while block != home {
        let mut seen = HashSet::new();
        let mut pending = vec![block];
        while let Some(id) = pending.pop() {
            let next = function.blocks[id.0].exit.targets().iter().map(|target| target.block);
            pending.extend(next.filter(|&it| matters(it) && seen.insert(it)));
        }
        let is_mixed = |at: Position| seen.contains(&at.0) && !dominators.dominates(block, at.0);
        if !seen.contains(&block) && !object.accesses.iter().any(|access| is_mixed(access.0)) {
            break;
        }
        block = dominators.parent(block);
    }
    let first = object.escapes.iter().filter(|at| at.0 == block).map(|at| at.1).min();
    Some((block, first.unwrap_or(function.blocks[block.0].end())))
}

fn rewrite(
    function: &mut Function,
    changes: &HashMap<Position, Change>,
    mut materializations: HashMap<Position, Vec<(Inst, Vec<Var>)>>,
) {
    let mut aliases = Aliases::default();
    for id in 0..function.blocks.len() {
        let old = std::mem::take(&mut function.blocks[id].insts);
        let mut new = Vec::new();
        for (index, inst) in old.into_iter().map(Some).chain([None]).enumerate() {
            for (pack, fields) in materializations.remove(&(BlockId(id), index)).unwrap_or_default()
            {
                build(function, pack, &fields, &mut new);
            }
            let Some(inst) = inst else { break };
            let store = |field: Var, value: Value| {
                Inst::new(Op::Store(field), vec![value], None, inst.origin)
            };
            match changes.get(&(BlockId(id), index)) {
                None => new.push(inst),
                Some(Change::Scatter(fields)) => {
                    new.extend(fields.iter().zip(&inst.args).map(|(&it, &arg)| store(it, arg)))
                }
                Some(Change::Access(field, Access::Set(_))) => {
                    new.push(store(field[0], inst.args[inst.args.len() - 1]))
                }
                Some(Change::Access(_, Access::Clear)) => {}
                Some(Change::Access(fields, Access::Copy)) => {
                    let pack = Inst { op: Op::Pack(ItemType::Struct), ..inst };
                    build(function, pack, fields, &mut new);
                }
                Some(Change::Access(field, Access::Get(_))) => {
                    new.push(Inst::new(Op::Load(field[0]), Vec::new(), inst.result, inst.origin));
                }
                Some(Change::Access(fields, Access::Size)) => {
                    inst.result
                        .inspect(|&result| aliases.add(result, function.intern(fields.len())));
                }
            }
        }
        function.blocks[id].insts = new;
    }
    function.substitute(&aliases);
}

/// Adds `pack` to `out`, with the present values of `fields` as its arguments.
fn build(function: &mut Function, mut pack: Inst, fields: &[Var], out: &mut Vec<Inst>) {
    pack.args = fields.iter().map(|_| function.new_value()).collect();
    for (&arg, &field) in pack.args.iter().zip(fields) {
        out.push(Inst::new(Op::Load(field), Vec::new(), Some(arg), pack.origin));
    }
    out.push(pack);
}

/// Passes an object's fields between blocks instead of the object, if it is only read and returned.
/// Returns whether it changed anything.
pub(super) fn split_params(function: &mut Function) -> bool {
    let shapes = readable_webs(function);
    let mut fields: HashMap<Value, Vec<Value>> = HashMap::new();
    for param in function.blocks.iter().flat_map(|it| it.params.clone()).collect::<Vec<_>>() {
        let Some((_, length)) = shapes.get(&param) else { continue };
        fields.insert(param, (0..*length).map(|_| function.new_value()).collect());
    }
    if fields.is_empty() {
        return false;
    }
    let packs = function
        .insts()
        .filter_map(|it| Some((it.result.filter(|it| shapes.contains_key(it))?, it.args.clone())));
    let all: HashMap<_, _> = packs.chain(fields.clone()).collect();
    let spread = |values: &[Value]| -> Vec<Value> {
        values.iter().flat_map(|value| all.get(value).cloned().unwrap_or(vec![*value])).collect()
    };
    for block in &mut function.blocks {
        // Each object is rebuilt at the top of its block, where `run` can then remove it.
        let packs = block.params.iter().filter_map(|param| {
            Some(Inst::new(
                shapes.get(param)?.0.clone(),
                fields[param].clone(),
                Some(*param),
                block.exit_origin,
            ))
        });
        block.insts.splice(..0, packs.collect::<Vec<_>>());
        block.params = spread(&block.params);
        block.exit.targets_mut().iter_mut().for_each(|target| target.args = spread(&target.args));
    }
    true
}

/// The groups of values that flow into each other through block parameters, and that all come from
/// a `PACK` of the same type and size.
fn readable_webs(function: &Function) -> HashMap<Value, (Op, usize)> {
    let mut neighbours = HashMap::<Value, Vec<Value>>::new();
    let mut is_exposed = HashSet::new();
    let mut packs = HashMap::new();
    let mut params = HashSet::new();
    for (id, block) in function.blocks.iter().enumerate() {
        params.extend(block.params.iter().filter(|_| id > 0).copied());
        for inst in &block.insts {
            let is_read =
                matches!(access(function, inst, usize::MAX), Some(Access::Get(_) | Access::Size));
            if !is_read && !matches!(inst.op, Op::Prim(Prim::IsNull | Prim::Assert) | Op::IsType(_))
            {
                is_exposed.extend(inst.args.iter().copied());
            }
            if let (Op::Pack(_), Some(result), 0..=8) = (&inst.op, inst.result, inst.args.len()) {
                packs.insert(result, (inst.op.clone(), inst.args.len()));
            }
        }
        is_exposed.extend(block.exit.operand().filter(|_| !matches!(block.exit, Exit::Return(_))));
        for target in block.exit.targets() {
            for (&param, &arg) in function.blocks[target.block.0].params.iter().zip(&target.args) {
                neighbours.entry(param).or_default().push(arg);
                neighbours.entry(arg).or_default().push(param);
            }
        }
    }
    let mut shapes = HashMap::new();
    let mut seen = HashSet::new();
    for (&start, shape) in packs.iter().filter(|pack| neighbours.contains_key(pack.0)) {
        let mut web = Vec::from_iter(seen.insert(start).then_some(start));
        let mut next = 0;
        while let Some(&value) = web.get(next) {
            web.extend(neighbours[&value].iter().filter(|&&it| seen.insert(it)));
            next += 1;
        }
        let fits = |value| {
            !is_exposed.contains(value)
                && (params.contains(value) || packs.get(value) == Some(shape))
        };
        if web.iter().all(fits) {
            shapes.extend(web.into_iter().map(|value| (value, shape.clone())));
        }
    }
    shapes
}
