//! Virtual dispatch and type tests. Items carry no class, so an object whose class the program
//! needs to know gets one extra field at its end: a *tag*, derived from the class's name. The front
//! ends refuse to let such an object leave the contract.

use itertools::Itertools;
use pila_neo_format::{Dialect, ItemType, hash256};

use crate::ir::{Builder, Exit, FunctionId, Note, Op, Prim, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tag {
    pub number: i32,
    /// The index of the tag's field in the object.
    pub index: usize,
}

impl Tag {
    pub fn new(class: &str, field_count: usize) -> Self {
        let [a, b, c, d, ..] = hash256(class.as_bytes()).0;
        Self { number: i32::from_le_bytes([a, b, c, d & 0x3f | 0x40]), index: field_count }
    }
}

/// Emits `found`, to run if `item` has one of `tags`. `item` may be any item at all.
fn when_tagged(builder: &mut Builder, item: Value, tags: &[Tag], found: impl FnOnce(&mut Builder)) {
    let (target, go_on) = (builder.new_block(), builder.new_block());
    // Legacy cannot ask for an item's type.
    if builder.dialect == Dialect::N3 {
        let is_array = builder.value(Op::IsType(ItemType::Array), &[item]);
        builder.when(is_array, false, |builder| builder.jump(go_on, &[]));
    }
    let size = builder.value(Prim::Size, &[item]);
    for (index, tags) in
        tags.iter().sorted_by_key(|tag| tag.index).chunk_by(|tag| tag.index).into_iter()
    {
        let has_size = builder.with(Prim::NumEq, size, index + 1);
        builder.when(has_size, true, |builder| {
            let last = builder.peek(item, index);
            for tag in tags {
                let is_equal = builder.with(Prim::Equal, last, tag.number);
                builder.when(is_equal, true, |builder| builder.jump(target, &[]));
            }
        });
    }
    builder.jump(go_on, &[]);
    builder.block = target;
    found(builder);
    builder.block = go_on;
}

/// The body of a function that tells whether its argument has one of `tags`.
pub(crate) fn write_test(builder: &mut Builder, tags: &[Tag]) {
    let answer = |builder: &mut Builder, answer: bool| {
        let answer = builder.constant(answer);
        builder.exit(Exit::Return(Some(answer)));
    };
    if !tags.is_empty() {
        when_tagged(builder, builder.params()[0], tags, |builder| answer(builder, true));
    }
    answer(builder, false);
}

/// Calls `function`, and returns its result.
pub(crate) fn forward(builder: &mut Builder, function: FunctionId, args: &[Value]) {
    let result = builder.emit(Op::Call(function), args, builder.function.has_result);
    builder.exit(Exit::Return(result));
}

pub(crate) fn abort(builder: &mut Builder, message: &str) {
    let message = builder.constant(message);
    builder.exit(Exit::Abort(Some(message)));
}

/// The methods that a virtual call can reach, each with the classes that it applies to.
pub(crate) struct Dispatch<Class> {
    /// The method for any receiver that none of `overrides` applies to.
    pub default: Option<FunctionId>,
    pub overrides: Vec<(FunctionId, Vec<Class>)>,
    /// Whether the receiver may be an item that the program did not create, such as a string.
    pub is_open: bool,
    default_classes: Vec<Class>,
}

impl<Class> Dispatch<Class> {
    pub fn new(
        default: Option<FunctionId>,
        is_open: bool,
        targets: Vec<(FunctionId, Class)>,
    ) -> Self {
        let default = default.or(targets.first().map(|it| it.0));
        let mut this =
            Self { default, overrides: Vec::new(), is_open, default_classes: Vec::new() };
        for (function, class) in targets {
            match this.overrides.iter_mut().find(|it| it.0 == function) {
                _ if Some(function) == default => this.default_classes.push(class),
                Some((_, classes)) => classes.push(class),
                None => this.overrides.push((function, vec![class])),
            }
        }
        this
    }

    /// The classes whose objects need a tag.
    pub fn tagged(&self) -> impl Iterator<Item = &Class> {
        let reads_any_tag = !self.is_open && !self.overrides.is_empty();
        self.overrides
            .iter()
            .flat_map(|it| &it.1)
            .chain(self.default_classes.iter().filter(move |_| reads_any_tag))
    }

    /// Emits the body of the dispatcher for the virtual method.
    pub fn write(&self, builder: &mut Builder, tag_of: impl Fn(&Class) -> Tag) {
        let args = builder.params();
        let last = (!self.is_open && !self.overrides.is_empty()).then(|| {
            let size = builder.value(Prim::Size, &args[..1]);
            let index = builder.with(Prim::Sub, size, 1);
            builder.value(Prim::PickItem, &[args[0], index])
        });
        // The note tells the value-flow analysis which objects each method can get as `this`.
        let call = |builder: &mut Builder, function: FunctionId, tags: &[Tag], has_one: bool| {
            let note = Note::HasTag(tags.iter().map(|tag| tag.number).collect(), has_one);
            let this = builder.value(Op::Note(note), &args[..1]);
            forward(builder, function, &[&[this], &args[1..]].concat());
        };
        let mut claimed = Vec::new();
        for (function, classes) in &self.overrides {
            let tags: Vec<_> = classes.iter().map(&tag_of).collect();
            claimed.extend(&tags);
            let Some(last) = last else {
                when_tagged(builder, args[0], &tags, |builder| {
                    call(builder, *function, &tags, true)
                });
                continue;
            };
            let found = builder.new_block();
            for tag in &tags {
                let is_equal = builder.with(Prim::Equal, last, tag.number);
                builder.when(is_equal, true, |builder| builder.jump(found, &[]));
            }
            let go_on = std::mem::replace(&mut builder.block, found);
            call(builder, *function, &tags, true);
            builder.block = go_on;
        }
        match self.default {
            Some(function) => call(builder, function, &claimed, false),
            None => abort(builder, "no class has this method"),
        }
    }
}
