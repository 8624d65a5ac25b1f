//! The IR that both front ends produce: SSA form with block parameters.
//!
//! Values are NeoVM's items, so integers are unbounded, and wrapping to a fixed width is an
//! explicit operation. Constants belong to no block. Front ends use mutable variables, which the
//! first pass promotes to SSA values.

mod builder;
mod constant;
mod graph;
mod op;
mod print;
mod verify;

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};

pub(crate) use builder::Builder;
pub(crate) use constant::{Const, Width, fold, patch_buffer};
pub(crate) use graph::{Dominators, postorder};
pub(crate) use op::{External, Note, Op, Prim};
use pila_neo_format::{Dialect, manifest::ParameterType};

macro_rules! indices {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(pub usize);

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        }
    )*};
}

indices! {
    Value "v";
    BlockId "block";
    FunctionId "fn";
    Var "var";
    StaticId "static";
    /// An index into [`Program::sites`]. The default is for code that has no source.
    Origin "site";
}

impl Origin {
    pub fn or(self, other: Self) -> Self {
        if self == Self::default() { other } else { self }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Inst {
    pub op: Op,
    pub args: Vec<Value>,
    pub result: Option<Value>,
    pub origin: Origin,
    /// Whether an exception from this instruction goes to its block's [`Exit::Guard`]. Only a
    /// block's last instruction can be guarded.
    pub is_guarded: bool,
    /// Whether the instruction may be removed when its result is unused, even though it could
    /// fault. The source did not ask for it.
    pub is_optional: bool,
}

impl Inst {
    pub fn new(op: Op, args: Vec<Value>, result: Option<Value>, origin: Origin) -> Self {
        Self { op, args, result, origin, is_guarded: false, is_optional: false }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Target {
    pub block: BlockId,
    pub args: Vec<Value>,
}

impl From<BlockId> for Target {
    fn from(block: BlockId) -> Self {
        Self { block, args: Vec::new() }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Exit {
    Jump(Target),
    /// To the first target if the item is true, else to the second.
    Branch(Value, [Target; 2]),
    /// To the first target, unless the guarded instruction throws. In that case the value is
    /// defined as the thrown item, and control goes to the second target.
    Guard(Value, [Target; 2]),
    Return(Option<Value>),
    /// Throws out of the function. A throw that the function itself catches is an ordinary jump.
    Throw(Value),
    Abort(Option<Value>),
}

impl Exit {
    pub fn targets(&self) -> &[Target] {
        match self {
            Self::Jump(target) => std::slice::from_ref(target),
            Self::Branch(_, targets) | Self::Guard(_, targets) => targets,
            _ => &[],
        }
    }

    pub fn targets_mut(&mut self) -> &mut [Target] {
        match self {
            Self::Jump(target) => std::slice::from_mut(target),
            Self::Branch(_, targets) | Self::Guard(_, targets) => targets,
            _ => &mut [],
        }
    }

    /// The value that the exit reads, apart from its targets' arguments.
    pub fn operand(&self) -> Option<Value> {
        match *self {
            Self::Branch(value, _) | Self::Throw(value) => Some(value),
            Self::Return(value) | Self::Abort(value) => value,
            Self::Jump(_) | Self::Guard(..) => None,
        }
    }

    pub fn uses(&self) -> impl Iterator<Item = Value> {
        let args = self.targets().iter().flat_map(|target| target.args.iter().copied());
        self.operand().into_iter().chain(args)
    }

    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        if let Self::Branch(value, _)
        | Self::Throw(value)
        | Self::Return(Some(value))
        | Self::Abort(Some(value)) = self
        {
            *value = map(*value);
        }
        for arg in self.targets_mut().iter_mut().flat_map(|target| &mut target.args) {
            *arg = map(*arg);
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub params: Vec<Value>,
    pub insts: Vec<Inst>,
    pub exit: Exit,
    pub exit_origin: Origin,
}

impl Block {
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.insts.iter().flat_map(|inst| inst.args.iter().copied()).chain(self.exit.uses())
    }

    pub fn definitions(&self) -> impl Iterator<Item = Value> {
        let exception = if let Exit::Guard(value, _) = self.exit { Some(value) } else { None };
        let results = self.insts.iter().filter_map(|inst| inst.result);
        self.params.iter().copied().chain(results).chain(exception)
    }

    /// The index at which to insert code at the end of the block. Nothing may follow a guarded
    /// instruction.
    pub fn end(&self) -> usize {
        self.insts.len() - usize::from(self.insts.last().is_some_and(|inst| inst.is_guarded))
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Variable {
    /// The variable's name and type, for debuggers.
    pub label: Option<(String, ParameterType)>,
    /// The index of the function parameter that gives the variable its initial value.
    pub parameter: Option<usize>,
    /// The locals of the source that it holds. javac reuses one slot for several.
    pub scopes: Vec<LocalScope>,
}

/// A local of the source, with the part of its method that can see it.
#[derive(Clone, Debug)]
pub(crate) struct LocalScope {
    pub label: (String, ParameterType),
    /// In the method's IL or bytecode, as [`Site::offset`] counts.
    pub offsets: std::ops::Range<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Inlining {
    #[default]
    IfWorthIt,
    Wanted,
    Never,
}

/// Debug information for a method that the user wrote.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub owner: String,
    pub method: String,
    pub result: ParameterType,
}

/// A function. Its first block is the entry: that block's parameters are the function's, and
/// nothing jumps to it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Function {
    pub name: String,
    pub blocks: Vec<Block>,
    pub variables: Vec<Variable>,
    /// On Legacy, the variables that the code keeps in an array on the alt stack, in its order.
    pub frame: Vec<Variable>,
    pub has_result: bool,
    pub inlining: Inlining,
    pub source: Option<Source>,
    constants: Vec<Option<Const>>,
    interned: HashMap<Const, Value>,
}

impl Function {
    /// A function with no code yet.
    pub fn named(name: String) -> Self {
        Self { name, ..Self::default() }
    }

    pub fn value_count(&self) -> usize {
        self.constants.len()
    }

    pub fn new_value(&mut self) -> Value {
        self.constants.push(None);
        Value(self.constants.len() - 1)
    }

    pub fn new_variable(&mut self) -> Var {
        self.variables.push(Variable::default());
        Var(self.variables.len() - 1)
    }

    /// Adds an empty block, which aborts until it is given an exit.
    pub fn new_block(&mut self) -> BlockId {
        let exit = Exit::Abort(None);
        let exit_origin = Origin::default();
        self.blocks.push(Block { params: Vec::new(), insts: Vec::new(), exit, exit_origin });
        BlockId(self.blocks.len() - 1)
    }

    /// Moves a block's exit, and its instructions from `index` on, to a new block. The old block
    /// aborts until it is given an exit.
    pub fn split_block(&mut self, id: BlockId, index: usize) -> BlockId {
        let block = &mut self.blocks[id.0];
        let rest = Block {
            params: Vec::new(),
            insts: block.insts.split_off(index),
            exit: std::mem::replace(&mut block.exit, Exit::Abort(None)),
            exit_origin: block.exit_origin,
        };
        self.blocks.push(rest);
        BlockId(self.blocks.len() - 1)
    }

    /// Whether `inst` is an assertion that always fails.
    pub fn always_fails(&self, inst: &Inst) -> bool {
        matches!(inst.op, Op::Prim(Prim::Assert | Prim::AssertMessage))
            && self.constant(inst.args[0]).and_then(Const::as_truth) == Some(false)
    }

    pub fn intern(&mut self, constant: impl Into<Const>) -> Value {
        let constant = constant.into();
        *self.interned.entry(constant).or_insert_with_key(|constant| {
            self.constants.push(Some(constant.clone()));
            Value(self.constants.len() - 1)
        })
    }

    pub fn constant(&self, value: Value) -> Option<&Const> {
        self.constants[value.0].as_ref()
    }

    pub fn small_constant(&self, value: Value) -> Option<i128> {
        self.constant(value)?.as_small()
    }

    pub fn params(&self) -> &[Value] {
        &self.blocks[0].params
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }

    pub fn callees(&self) -> impl Iterator<Item = FunctionId> {
        self.insts().filter_map(|inst| if let Op::Call(id) = inst.op { Some(id) } else { None })
    }

    pub fn use_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.value_count()];
        self.blocks.iter().flat_map(Block::uses).for_each(|value| counts[value.0] += 1);
        counts
    }

    /// The block and index of the instruction that defines each value.
    pub fn definitions(&self) -> Vec<Option<(BlockId, usize)>> {
        let mut places = vec![None; self.value_count()];
        for (id, block) in self.blocks.iter().enumerate() {
            for (index, inst) in block.insts.iter().enumerate() {
                inst.result.inspect(|result| places[result.0] = Some((BlockId(id), index)));
            }
        }
        places
    }

    /// A new function, without parameters or result, that runs copies of these instructions.
    pub fn excerpt(&self, insts: &[Inst]) -> Self {
        let mut part =
            Self { name: self.name.clone(), source: self.source.clone(), ..Self::default() };
        let block = part.new_block();
        let mut values = HashMap::new();
        for mut inst in insts.iter().cloned() {
            for value in inst.args.iter_mut().chain(&mut inst.result) {
                *value = part.adopt(self, *value, &mut values);
            }
            part.blocks[block.0].insts.push(inst);
        }
        part.blocks[block.0].exit = Exit::Return(None);
        part
    }

    /// The value in this function that corresponds to one of `other`'s, when code is copied from
    /// `other`.
    pub fn adopt(
        &mut self,
        other: &Self,
        value: Value,
        copies: &mut HashMap<Value, Value>,
    ) -> Value {
        *copies.entry(value).or_insert_with(|| match other.constant(value) {
            Some(constant) => self.intern(constant.clone()),
            None => self.new_value(),
        })
    }

    pub fn substitute(&mut self, aliases: &Aliases) {
        if aliases.0.is_empty() {
            return;
        }
        for block in &mut self.blocks {
            block.insts.iter_mut().for_each(|inst| aliases.apply(&mut inst.args));
            block.exit.map_uses(|value| aliases.resolve(value));
        }
    }
}

/// Values that are to be replaced by others.
#[derive(Default)]
pub(crate) struct Aliases(HashMap<Value, Value>);

impl Aliases {
    pub fn add(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if old != new {
            self.0.insert(old, new);
        }
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(&next) = self.0.get(&value) {
            value = next;
        }
        value
    }

    pub fn apply(&self, values: &mut [Value]) {
        values.iter_mut().for_each(|value| *value = self.resolve(*value));
    }
}

/// A range in a source file. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub document: Rc<str>,
    pub start: (usize, usize),
    pub end: (usize, usize),
    /// Whether the code is only near this span, so that debuggers should not stop there.
    pub is_hidden: bool,
}

/// One instruction of the user's IL or bytecode.
#[derive(Clone, Debug, Default)]
pub(crate) struct Site {
    pub text: String,
    pub span: Option<Span>,
    /// Where the instruction is in its method. `None` for code that belongs to the method as a whole.
    pub offset: Option<usize>,
    /// The function that the instruction was translated into. Inlining does not change this.
    pub function: FunctionId,
}

impl Site {
    /// The file and the line's number.
    pub fn line(&self) -> Option<(&str, usize)> {
        self.span.as_ref().map(|span| (&*span.document, span.start.0))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Static {
    pub label: Option<(String, ParameterType)>,
    /// The static's value before anything is stored in it.
    pub default: Const,
    /// The type that declares the static, as an index into [`Program::initializers`].
    pub group: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub dialect: Dialect,
    pub functions: Vec<Function>,
    /// The functions that callers can invoke, in the order of the contract's methods.
    pub entries: Vec<FunctionId>,
    pub statics: Vec<Static>,
    /// For each type, what must run before one of its statics is used.
    pub initializers: Vec<Vec<FunctionId>>,
    pub sites: Vec<Site>,
    /// The calls of C#'s `Substring`, which returns a Buffer under nccs.
    pub substring_calls: HashSet<Origin>,
}

impl Program {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            functions: Vec::new(),
            entries: Vec::new(),
            statics: Vec::new(),
            initializers: Vec::new(),
            sites: vec![Site::default()],
            substring_calls: HashSet::new(),
        }
    }

    pub fn add(&mut self, function: Function) -> FunctionId {
        self.functions.push(function);
        FunctionId(self.functions.len() - 1)
    }

    /// `roots` and all that they can call, with callees before their callers as far as cycles
    /// allow.
    pub fn reachable_from(&self, roots: impl IntoIterator<Item = FunctionId>) -> Vec<FunctionId> {
        let callees = |id: usize| self.functions[id].callees().map(|callee| callee.0).collect();
        let order = postorder(roots.into_iter().map(|id| id.0), callees);
        order.into_iter().map(FunctionId).collect()
    }

    pub fn reachable(&self) -> Vec<FunctionId> {
        self.reachable_from(self.initializers.iter().flatten().chain(&self.entries).copied())
    }
}
