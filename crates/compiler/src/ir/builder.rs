//! Builds a function, one instruction after another.

use pila_neo_format::{Dialect, ItemType};

use super::{
    BlockId, Const, Exit, Function, FunctionId, Inst, Op, Origin, Prim, Target, Value, Var, fold,
    patch_buffer,
};

pub(crate) struct Builder {
    pub function: Function,
    pub dialect: Dialect,
    pub block: BlockId,
    pub origin: Origin,
    /// The block that catches what is thrown here. It gets the thrown item as its only parameter.
    pub handler: Option<BlockId>,
    /// Whether one of the contract's `catch` clauses, in this function or in a caller, may catch
    /// what is thrown here.
    pub is_under_catch: bool,
    /// The functions that were called while `is_under_catch` was set.
    pub calls_under_catch: Vec<FunctionId>,
    /// The first operation emitted that the target machine does not have.
    pub unsupported: Option<Op>,
}

impl Builder {
    pub fn new(dialect: Dialect, name: String, parameter_count: usize, has_result: bool) -> Self {
        let mut function = Function { name, has_result, ..Function::default() };
        let block = function.new_block();
        function.blocks[0].params = (0..parameter_count).map(|_| function.new_value()).collect();
        Self {
            function,
            dialect,
            block,
            origin: Origin::default(),
            handler: None,
            is_under_catch: false,
            calls_under_catch: Vec::new(),
            unsupported: None,
        }
    }

    pub fn finish(mut self) -> Function {
        self.function.tidy();
        self.function
    }

    pub fn params(&self) -> Vec<Value> {
        self.function.params().to_vec()
    }

    pub fn constant(&mut self, constant: impl Into<Const>) -> Value {
        self.function.intern(constant)
    }

    pub fn new_block(&mut self) -> BlockId {
        self.function.new_block()
    }

    pub fn add_param(&mut self, block: BlockId) -> Value {
        let value = self.function.new_value();
        self.function.blocks[block.0].params.push(value);
        value
    }

    /// Ends the current block. Anything emitted next is unreachable until `block` is set.
    pub fn exit(&mut self, exit: Exit) {
        let block = &mut self.function.blocks[self.block.0];
        block.exit = exit;
        block.exit_origin = self.origin;
        self.block = self.new_block();
    }

    pub fn jump(&mut self, block: BlockId, args: &[Value]) {
        self.exit(Exit::Jump(Target { block, args: args.to_vec() }));
    }

    /// Ends the current block with a branch, and returns new blocks for the true and the false
    /// case. If the condition is constant, only one of them exists.
    pub fn branch(&mut self, condition: Value) -> [Option<BlockId>; 2] {
        if let Some(truth) = self.function.constant(condition).and_then(Const::as_truth) {
            return [truth.then_some(self.block), (!truth).then_some(self.block)];
        }
        let blocks = [self.new_block(), self.new_block()];
        self.exit(Exit::Branch(condition, blocks.map(Target::from)));
        blocks.map(Some)
    }

    /// Emits `body`, to run only if `condition` equals `expected`.
    pub fn when(&mut self, condition: Value, expected: bool, body: impl FnOnce(&mut Self)) {
        let arms = self.branch(condition);
        let join = self.new_block();
        let taken = arms[usize::from(!expected)];
        let skipped = arms[usize::from(expected)];
        if let Some(block) = taken {
            self.block = block;
            body(self);
            self.jump(join, &[]);
        }
        if let Some(block) = skipped {
            self.block = block;
            self.jump(join, &[]);
        }
        self.block = join;
    }

    /// Emits a conditional expression: the result of `body` if `condition` is true, and else
    /// `otherwise`.
    pub fn choose(
        &mut self,
        condition: Value,
        body: impl FnOnce(&mut Self) -> Value,
        otherwise: Value,
    ) -> Value {
        let join = self.new_block();
        self.when(condition, true, |this| {
            let value = body(this);
            this.jump(join, &[value]);
        });
        self.jump(join, &[otherwise]);
        self.block = join;
        self.add_param(join)
    }

    pub fn throw(&mut self, item: Value) {
        match self.handler {
            Some(handler) => self.jump(handler, &[item]),
            None => self.exit(Exit::Throw(item)),
        }
    }

    pub fn emit(&mut self, op: impl Into<Op>, args: &[Value], has_result: bool) -> Option<Value> {
        let op = op.into();
        let constants: Option<Vec<_>> =
            args.iter().map(|&arg| self.function.constant(arg)).collect();
        if let Some(constant) = constants.and_then(|args| fold(&op, &args, self.dialect)) {
            return Some(self.constant(constant));
        }
        if op == Op::Prim(Prim::SetItem) && self.patch_last(|it, last| patch_buffer(it, last, args))
        {
            return None;
        }
        if self.dialect == Dialect::Legacy && !op.exists_on_legacy() {
            self.unsupported.get_or_insert(op.clone());
        }
        if let (Op::Call(callee), true) = (&op, self.is_under_catch) {
            self.calls_under_catch.push(*callee);
        }
        let result = has_result.then(|| self.function.new_value());
        let handler = self.handler.filter(|_| op.effects().throws);
        let inst = Inst::new(op, args.to_vec(), result, self.origin);
        self.function.blocks[self.block.0]
            .insts
            .push(Inst { is_guarded: handler.is_some(), ..inst });
        if let Some(handler) = handler {
            let exception = self.function.new_value();
            let normal = self.new_block();
            let handler = Target { block: handler, args: vec![exception] };
            self.exit(Exit::Guard(exception, [normal.into(), handler]));
            self.block = normal;
        }
        result
    }

    /// Lets `change` rewrite the block's last instruction. Returns its result, or false if the
    /// block is empty.
    pub fn patch_last(&mut self, change: impl FnOnce(&mut Function, &mut Inst) -> bool) -> bool {
        let Some(mut last) = self.function.blocks[self.block.0].insts.pop() else { return false };
        let is_changed = change(&mut self.function, &mut last);
        self.function.blocks[self.block.0].insts.push(last);
        is_changed
    }

    pub fn value(&mut self, op: impl Into<Op>, args: &[Value]) -> Value {
        self.emit(op, args, true).expect("a result was asked for")
    }

    pub fn effect(&mut self, op: impl Into<Op>, args: &[Value]) {
        self.emit(op, args, false);
    }

    /// A binary operation whose second argument is a constant.
    pub fn with(&mut self, prim: Prim, value: Value, constant: impl Into<Const>) -> Value {
        let constant = self.constant(constant);
        self.value(prim, &[value, constant])
    }

    /// Returns false for a value that is obviously not null: a constant other than null, or the
    /// result of recent arithmetic.
    pub fn may_be_null(&self, value: Value) -> bool {
        use Prim::*;
        const LOOK_BACK: usize = 16;
        if let Some(constant) = self.function.constant(value) {
            return *constant == Const::Null;
        }
        let mut recent = self.function.blocks[self.block.0].insts.iter().rev().take(LOOK_BACK);
        !recent.find(|inst| inst.result == Some(value)).is_some_and(|inst| {
            matches!(
                inst.op,
                Op::Wrap(_) | Op::Prim(Add | Sub | Mul | Div | Mod | And | Or | Xor | Size)
            )
        })
    }

    /// `value`, or `default` if it is null.
    pub fn or_else(&mut self, value: Value, default: impl Into<Const>) -> Value {
        let is_null = self.value(Prim::IsNull, &[value]);
        self.choose(is_null, |this| this.constant(default), value)
    }

    pub fn load(&mut self, variable: Var) -> Value {
        self.value(Op::Load(variable), &[])
    }

    pub fn store(&mut self, variable: Var, value: Value) {
        self.effect(Op::Store(variable), &[value]);
    }

    pub fn array(&mut self, items: &[Value]) -> Value {
        self.value(Op::Pack(ItemType::Array), items)
    }

    pub fn field(&mut self, object: Value, index: usize) -> Value {
        self.with(Prim::PickItem, object, index)
    }

    /// Reads a field that the object is known to have. The source did not ask for this read, so it
    /// may be removed if unused.
    pub fn peek(&mut self, object: Value, index: usize) -> Value {
        let handler = self.handler.take();
        let value = self.field(object, index);
        self.patch_last(|_, last| {
            last.is_optional |= last.result == Some(value);
            true
        });
        self.handler = handler;
        value
    }

    pub fn set_field(&mut self, object: Value, index: usize, value: Value) {
        let index = self.constant(index);
        self.effect(Prim::SetItem, &[object, index, value]);
    }

    /// An array of `length` default values of `kind`. A short one is built with `Pack`, so that the
    /// passes can track its elements.
    pub fn new_array(&mut self, kind: ItemType, length: Value) -> Value {
        match self.function.small_constant(length) {
            Some(length @ 0..=512) => {
                let item = self.constant(Const::default_of(kind));
                self.array(&vec![item; length as usize])
            }
            _ => self.value(Op::NewArray(kind), &[length]),
        }
    }

    pub fn buffer(&mut self, bytes: impl Into<Const>) -> Value {
        let bytes = self.constant(bytes);
        self.value(Op::Convert(ItemType::Buffer), &[bytes])
    }

    pub fn new_buffer(&mut self, length: Value) -> Value {
        match (self.dialect, self.function.small_constant(length)) {
            (Dialect::Legacy, Some(length @ 0..=0xffff)) => self.buffer(vec![0; length as usize]),
            _ => self.value(Prim::NewBuffer, &[length]),
        }
    }
}
