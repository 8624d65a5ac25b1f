//! Throwing and catching, and `instanceof`.

use pila_neo_format::{Dialect, ItemType, manifest::ParameterType};

use super::{
    classes::{OBJECT, class_in, plain},
    contract::abi_type,
    flows::{Mark, Watch},
    method::MethodTranslator,
    program::{Discovery, Task, Translator},
};
use crate::{
    error::{Result, fail},
    front::{flow::Follower, refusals},
    ir::{BlockId, Builder, Const, Exit, Op, Prim, Value},
};

pub(super) const THROWABLE: &str = "java/lang/Throwable";
const EXCEPTION: &str = "java/lang/Exception";

/// No handler catches these: the first aborts, and `javac` throws the second only if an enum has
/// changed.
const UNCAUGHT: [&str; 2] = ["java/lang/AssertionError", "java/lang/IncompatibleClassChangeError"];

/// The exceptions for conditions that NeoVM faults on, or does not check.
const FAULTS: [&str; 4] = [
    "java/lang/ArithmeticException",
    "java/lang/NullPointerException",
    "java/lang/NegativeArraySizeException",
    "java/lang/ClassCastException",
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Indexed {
    Array,
    Text,
}

impl Indexed {
    /// What a bad index throws, and the method of the runtime that does so.
    fn failure(self) -> (&'static str, &'static str) {
        match self {
            Self::Array => ("java/lang/ArrayIndexOutOfBoundsException", "outOfRange"),
            Self::Text => ("java/lang/StringIndexOutOfBoundsException", "outOfText"),
        }
    }
}

impl Translator<'_, '_> {
    /// Records what handlers must support now that exceptions of this class exist.
    pub fn note_exception(&mut self, class: &str) -> Result<()> {
        if self.classes.is_subtype(class, THROWABLE) {
            if self.classes.get(class)?.is_users {
                self.discoveries.add(Discovery::RichExceptions);
            }
            if !self.classes.is_subtype(class, EXCEPTION) && !UNCAUGHT.contains(&class) {
                self.discoveries.add(Discovery::ThrowsErrors);
            }
        }
        Ok(())
    }

    pub fn check_index(
        &mut self,
        code: &mut Builder,
        kind: Indexed,
        item: Value,
        index: Value,
    ) -> Result<()> {
        if self.discoveries.has(Discovery::CatchesBadIndex(kind)) {
            let zero = code.constant(0);
            let size = code.value(Prim::Size, &[item]);
            let is_within = code.value(Prim::Within, &[index, zero, size]);
            let thrower = self.runtime(kind.failure().1)?;
            code.when(is_within, false, |code| code.effect(Op::Call(thrower), &[]));
        }
        Ok(())
    }
}

impl MethodTranslator<'_, '_, '_> {
    /// The first handler that catches one of the machine's faults by name: its offset, and the
    /// error message.
    pub fn catch_of_fault(&self) -> Option<(usize, String)> {
        self.data.exception_table.iter().find_map(|entry| {
            let class =
                entry.catch_type.as_ref().map(plain).filter(|it| FAULTS.contains(&&it[..]))?;
            Some((entry.handler_pc.into(), refusals::catch_of_fault(&class.replace('/', "."))))
        })
    }

    /// Whether a `catch` of this method protects the instruction at `offset`.
    pub fn has_catch_at(&self, offset: usize) -> bool {
        self.covering(offset)
            .into_iter()
            .any(|index| self.data.exception_table[index].catch_type.is_some())
    }

    /// The indexes of the entries of the exception table that cover this offset.
    fn covering(&self, offset: usize) -> Vec<usize> {
        let table = &self.data.exception_table;
        let is_real = |index: &usize| {
            let entry = &table[*index];
            // A switch on an enum guards against constants that were removed after it was compiled.
            (entry.start_pc.into()..entry.end_pc.into()).contains(&offset)
                && entry.catch_type.as_deref() != Some("java/lang/NoSuchFieldError")
        };
        (0..table.len()).filter(is_real).collect()
    }

    /// The block that tries each handler that covers this offset.
    pub fn handler_at(&mut self, offset: usize) -> Result<Option<BlockId>> {
        let table = &self.data.exception_table;
        let covering = self.covering(offset);
        if self.code.dialect == Dialect::Legacy
            && covering.iter().any(|&index| table[index].catch_type.is_some())
        {
            fail!("Legacy cannot catch: a throw always faults. Test first, and return false");
        }
        if covering.is_empty() || self.code.dialect == Dialect::Legacy {
            return Ok(None);
        }
        if let Some(&landing) = self.landings.get(&covering) {
            return Ok(Some(landing));
        }
        let landing = self.code.new_block();
        let block = std::mem::replace(&mut self.code.block, landing);
        let stack = std::mem::take(&mut self.stack);
        self.code.handler = None;
        let item = self.code.add_param(landing);
        let exception = match self.program.keeps_exceptions() {
            true => self
                .program
                .runtime("caught")
                .map(|caught| self.code.value(Op::Call(caught), &[item]))?,
            false => {
                let no_cause = self.code.constant(Const::Null);
                let exception = self.code.array(&[item, no_cause]);
                self.program.mark(&mut self.code, exception, Mark::Type(format!("L{EXCEPTION};")))
            }
        };
        self.code.store(self.caught, exception);
        for entry in covering.iter().map(|&index| &table[index]) {
            let class = entry
                .catch_type
                .as_ref()
                .map(plain)
                .inspect(|_| self.program.discoveries.add(Discovery::Catches));
            let is_taken = match class.as_deref() {
                None | Some(THROWABLE) => self.code.constant(true),
                Some(EXCEPTION) if !self.program.discoveries.has(Discovery::ThrowsErrors) => {
                    self.code.constant(true)
                }
                Some(class) => self.is_instance(exception, &format!("L{class};"))?,
            };
            self.goto_if(is_taken, entry.handler_pc.into())?;
        }
        self.throw_exception(exception)?;
        (self.code.block, self.stack) = (block, stack);
        self.landings.insert(covering, landing);
        Ok(Some(landing))
    }

    pub fn throw(&mut self) -> Result<()> {
        let entry = self.pop_entry()?;
        let exception = self.value_as(&entry, "")?;
        // As with neow3j, a failed `assert` cannot be caught.
        if entry.descriptor() == "Ljava/lang/AssertionError;" {
            let message = self.code.peek(exception, 0);
            self.code.exit(Exit::Abort(Some(message)));
            return Ok(());
        }
        self.throw_exception(exception)
    }

    fn throw_exception(&mut self, exception: Value) -> Result<()> {
        let handler = self.code.handler.take();
        let message = if self.program.keeps_exceptions() {
            let thrown = self.program.runtime("thrown")?;
            self.code.value(Op::Call(thrown), &[exception])
        } else {
            self.code.field(exception, 0)
        };
        self.code.handler = handler;
        self.code.throw(message);
        Ok(())
    }

    pub fn is_instance(&mut self, value: Value, descriptor: &str) -> Result<Value> {
        use ParameterType as Abi;
        let classes = self.program.classes;
        let class = class_in(descriptor).unwrap_or_default();
        if classes.is_subtype(class, THROWABLE) {
            self.program.discoveries.add(Discovery::TestsExceptions);
            for kind in [Indexed::Array, Indexed::Text] {
                if classes.is_subtype(kind.failure().0, class) {
                    self.program.discoveries.add(Discovery::CatchesBadIndex(kind));
                }
            }
        }
        let kind = match abi_type(classes, descriptor)? {
            _ if matches!(descriptor, "[B" | "[Ljava/lang/Byte;") => ItemType::Buffer,
            _ if class == "io/neow3j/devpack/Iterator$Struct" => ItemType::Struct,
            _ if class == OBJECT => {
                let is_null = self.code.value(Prim::IsNull, &[value]);
                return Ok(self.code.value(Prim::Not, &[is_null]));
            }
            Abi::Boolean => ItemType::Boolean,
            Abi::Integer => ItemType::Integer,
            Abi::String | Abi::ByteArray | Abi::Hash160 | Abi::Hash256 | Abi::PublicKey => {
                ItemType::ByteString
            }
            Abi::Map => ItemType::Map,
            Abi::InteropInterface => ItemType::InteropInterface,
            _ if class.is_empty() || class.starts_with("io/neow3j/devpack/") => ItemType::Array,
            _ => {
                let test = self.program.require(Task::Test(class.into()))?;
                let handler = self.code.handler.take();
                let answer = self.code.value(Op::Call(test), &[value]);
                self.code.handler = handler;
                return Ok(answer);
            }
        };
        // The library uses `instanceof` to ask for an item's type. In the user's code it must be exact.
        if self.method.class.is_users {
            self.program.notes.watch(&mut self.code, value, Watch::TypeTest(descriptor.into()));
        }
        Ok(self.code.value(Op::IsType(kind), &[value]))
    }
}
