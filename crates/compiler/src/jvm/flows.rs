//! The marks and watches that the Java front end gives the value-flow analysis, and the errors or
//! discoveries that follow from its results.

use pila_neo_format::manifest::ParameterType;

use super::{
    classes::{OBJECT, class_in},
    contract::abi_type,
    handlers::THROWABLE,
    program::{Discovery, Selector, Translator},
};
use crate::{
    error::{Error, Result},
    front::{
        legacy_bytes, refusals,
        value_flow::{Arrival, Sink},
        worklist::MAX_ERRORS,
    },
    ir::{Builder, Value},
};

pub(super) const BOOLEAN: &str = "Ljava/lang/Boolean;";
pub(super) const CHARACTER: &str = "Ljava/lang/Character;";

#[derive(Clone)]
pub(super) enum Mark {
    /// An object, an array or a boxed number with this descriptor.
    Type(String),
    /// An object of this class that ends with a tag.
    Tagged(String),
    /// A `boolean` that the instruction with this name boxed into a Boolean item.
    BoxedBoolean(String),
    /// A boxed `boolean` that may be an Integer item, as it is with neow3j.
    IntegerBoolean,
    /// A string literal or a char that is not ASCII.
    NotAscii(String),
    /// The decimal digits of a number, or the word for a `boolean`, that `+` joins to a string.
    JoinedNumber,
    /// An element of a `byte[]`, as a signed number.
    SignedByte,
}

#[derive(Clone)]
pub(super) enum Watch {
    /// The receiver of a virtual call that may be any item, such as that of `Object.toString`.
    OpenReceiver(Selector),
    /// An object whose tag is read.
    Tag,
    /// The operand of an `instanceof` with this descriptor, which can look only at the item's type.
    TypeTest(String),
    /// A string or a char that this member treats as if it were ASCII.
    Chars(String),
    /// A value that is used as a constant of this enum.
    EnumConstant(String),
}

/// A descriptor as the source has it.
pub(super) fn show(descriptor: &str) -> String {
    let element = descriptor.trim_start_matches('[');
    let name = match element {
        "B" => "byte",
        "C" => "char",
        "I" => "int",
        "J" => "long",
        "S" => "short",
        "Z" => "boolean",
        _ => class_in(element).unwrap_or(element),
    };
    name.replace(['/', '$'], ".") + &"[]".repeat(descriptor.len() - element.len())
}

/// Why an item that inherits its `toString` cannot be turned into text.
pub(super) fn no_text(name: &str, is_exception: bool) -> String {
    let advice = if is_exception {
        "use its getMessage()"
    } else {
        "override toString, or join the fields or elements yourself"
    };
    format!(
        "on the JVM the text of a {name} has its class's name, which items do not carry; {advice}"
    )
}

impl Translator<'_, '_> {
    pub fn mark(&mut self, code: &mut Builder, value: Value, mark: Mark) -> Value {
        let at = self.work.position.unwrap_or_default();
        match mark {
            Mark::NotAscii(_) | Mark::JoinedNumber | Mark::SignedByte => {
                self.notes.mark_bytes(code, value, mark, at)
            }
            _ => self.notes.mark_item(code, value, mark, at),
        }
    }

    /// Runs the value-flow analysis, records its discoveries, and returns the first reason to
    /// refuse the program. That reason counts only if nothing new was discovered, since the program
    /// is otherwise translated again.
    pub fn follow_values(&mut self) -> Result<Option<Error>> {
        legacy_bytes::resolve_writes(&mut self.work)?;
        let mut refusals = Vec::new();
        for arrival in self.notes.trace(&mut self.work.program)? {
            self.learn_from(&arrival);
            if refusals.len() < MAX_ERRORS
                && let Some(message) = self.error_for(&arrival)?
            {
                // An error points at where a part of a key is made, since it must be fixed there,
                // and at the use of anything else.
                let places = match arrival.mark {
                    Some((Mark::JoinedNumber | Mark::SignedByte, made)) => [made, arrival.at],
                    Some((_, made)) => [arrival.at, made],
                    None => [arrival.at; 2],
                };
                let place = self.work.with_line(places);
                refusals.push(self.work.locate_at(Some(place), Error::new(message)));
            }
        }
        Ok(Error::join(refusals))
    }

    fn learn_from(&mut self, arrival: &Arrival<Mark, Watch>) {
        let discovery = match (&arrival.sink, arrival.mark.as_ref().map(|it| &it.0)) {
            (Sink::Watched(Watch::OpenReceiver(call)), Some(Mark::Type(descriptor))) => {
                Discovery::Receives(call.clone(), class_in(descriptor).unwrap_or_default().into())
            }
            (Sink::Outside, Some(Mark::BoxedBoolean(site))) => Discovery::BoxLeaves(site.clone()),
            _ => return,
        };
        self.discoveries.add(discovery);
    }

    fn error_for(&self, arrival: &Arrival<Mark, Watch>) -> Result<Option<String>> {
        let is_exception = |descriptor: &str| {
            class_in(descriptor).is_some_and(|it| self.classes.is_subtype(it, THROWABLE))
        };
        Ok(Some(match (&arrival.sink, arrival.mark.as_ref().map(|it| &it.0)) {
            (Sink::Outside, Some(Mark::Tagged(class))) => refusals::tagged(&show(class)),
            (Sink::Outside, Some(Mark::Type(descriptor))) if is_exception(descriptor) => {
                refusals::exception_leaves("getMessage()")
            }
            (Sink::StorageKey, Some(Mark::JoinedNumber)) => {
                "this joins a number or a boolean to a string that can become a storage key, and that has two meanings: neow3j joins its bytes, and Java its text. For neow3j's key write new ByteString(text).concat(number), and for Java's write text + String.valueOf(number)".into()
            }
            (Sink::StorageKey, Some(Mark::SignedByte)) => {
                "this element of a byte[] can become a part of a storage key, and it has two meanings: neow3j reads it from 0 to 255, and Java from -128 to 127. For neow3j's key write bytes[i] & 0xff, and for always one byte write new byte[] {bytes[i]}".into()
            }
            (Sink::Watched(Watch::Tag), None) => refusals::FOREIGN_CLASS.into(),
            (Sink::Watched(Watch::EnumConstant(class)), None) => format!(
                "this {} can come from a caller, another contract or storage, and would then equal none of the enum's constants; pass or store its ordinal()",
                show(class)
            ),
            (Sink::Watched(Watch::Chars(member)), Some(Mark::NotAscii(text))) => refusals::char_wise(member, text),
            (Sink::Watched(Watch::OpenReceiver(_) | Watch::TypeTest(_)), Some(Mark::IntegerBoolean)) => {
                "a boxed boolean is looked at here as an Object, but it also leaves the contract, so it is the Integer 0 or 1 that neow3j makes it; box it separately for each use".into()
            }
            (Sink::Watched(Watch::OpenReceiver(call)), Some(Mark::Type(descriptor))) if call.name == "toString" => {
                match &descriptor[..] {
                    CHARACTER => refusals::boxed_as_number("Character", "toString()"),
                    // As with neow3j, a byte array joins as its bytes.
                    array if array.starts_with('[') && array != "[B" => no_text(&show(array), false),
                    _ => return Ok(None),
                }
            }
            (Sink::Watched(Watch::TypeTest(wanted)), Some(Mark::Type(actual))) if self.passes_for(actual, wanted)? => {
                refusals::look_alike(&show(actual), &show(wanted))
            }
            _ => return Ok(None),
        }))
    }

    /// Whether an `actual` is not a `wanted`, but is the same type of item.
    fn passes_for(&self, actual: &str, wanted: &str) -> Result<bool> {
        use ParameterType::{Any, Array, Integer};
        let is_alike = matches!(
            (abi_type(self.classes, actual)?, abi_type(self.classes, wanted)?),
            (Integer, Integer) | (Array | Any, Array | Any)
        );
        // An `Iterator.Struct` is a Struct, and no object that the program makes is one.
        Ok(is_alike
            && !wanted.ends_with("/Iterator$Struct;")
            && !self.is_assignable(actual, wanted))
    }

    fn is_assignable(&self, mut actual: &str, mut wanted: &str) -> bool {
        while let (Some(element), Some(of)) = (actual.strip_prefix('['), wanted.strip_prefix('[')) {
            (actual, wanted) = (element, of);
        }
        match (class_in(actual), class_in(wanted)) {
            (Some(class), Some(of)) => self.classes.is_subtype(class, of),
            (None, Some(OBJECT)) => actual.starts_with('['),
            _ => actual == wanted,
        }
    }
}
