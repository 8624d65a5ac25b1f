//! The marks and watches that the C# front end gives the value-flow analysis, and the errors or
//! discoveries that follow from its results.

use pila_neo_format::manifest::ParameterType;

use super::{Discovery, Task, Translator, Writer};
use crate::{
    dotnet::model::{Shape, Ty},
    error::{Error, Result},
    front::{
        legacy_bytes, refusals,
        value_flow::{Arrival, Sink},
        worklist::MAX_ERRORS,
    },
    ir::{Note, Op, Value},
};

#[derive(Clone)]
pub(super) enum Mark {
    /// An item of this type, which is made here or is seen as an `object` from here on.
    Type(Ty),
    /// An item whose layout is not nccs's, so that it must stay in the contract. The text says why.
    Confined(String),
    /// A string literal or a char that is not ASCII.
    NotAscii(String),
    /// A string literal that nccs writes as one byte for each char, which is not its UTF-8.
    Latin1(String),
    /// An array of several dimensions that may have no rows.
    MaybeWithoutRows,
}

#[derive(Clone)]
pub(super) enum Watch {
    /// The receiver of a virtual call that may be any item, such as that of `object.ToString`.
    OpenReceiver(Task),
    /// An object whose tag is read.
    Tag,
    /// The operand of an `is` that can look only at the item's type.
    TypeTest(Ty),
    /// What a struct's inherited `Equals` compares it with.
    ComparedWithStruct(Ty),
    /// A struct or a record of this type that is copied.
    Copied(Ty),
    /// An object that is changed after it was made and initialised.
    Changed,
    /// A string or a char that this member treats as if it were ASCII.
    Chars(String),
    /// An array of several dimensions, when one of its later lengths is asked for.
    LaterLength,
    /// A tuple of more than seven items, when one of the later ones is read.
    LongTuple,
    /// The operand of an `as` on Legacy, which is compiled as a cast.
    UncheckedAs(Ty),
}

impl Writer<'_, '_> {
    pub fn mark(&mut self, value: Value, mark: Mark) -> Value {
        let notes = &mut self.program.notes;
        let at = self.program.work.position.unwrap_or_default();
        match mark {
            Mark::NotAscii(_) | Mark::Latin1(_) => {
                notes.mark_bytes(&mut self.code, value, mark, at)
            }
            _ => notes.mark_item(&mut self.code, value, mark, at),
        }
    }

    pub fn watch(&mut self, value: Value, watch: Watch) {
        self.program.notes.watch(&mut self.code, value, watch);
    }

    /// `value`, which is known from here on to be a number or a string.
    pub fn as_primitive(&mut self, value: Value) -> Value {
        self.code.value(Op::Note(Note::Primitive), &[value])
    }

    pub fn string_literal(&mut self, text: &str) -> Value {
        let value = self.code.constant(text);
        self.mark_literal(value, text)
    }

    /// Marks `value`, which is the literal `text`, unless that is ASCII.
    pub fn mark_literal(&mut self, value: Value, text: &str) -> Value {
        if text.is_ascii() {
            return value;
        }
        let value = self.mark(value, Mark::NotAscii(text.into()));
        let is_latin1 =
            self.type_system.nccs.literals_may_be_latin1 && text.chars().all(|it| it <= '\u{ff}');
        if is_latin1 { self.mark(value, Mark::Latin1(text.into())) } else { value }
    }
}

impl Translator<'_> {
    /// Runs the value-flow analysis, records its discoveries, and returns the reasons to
    /// refuse the program. They count only if nothing new was discovered, since the program
    /// is otherwise translated again.
    pub(super) fn follow_values(&mut self) -> Result<Option<Error>> {
        legacy_bytes::resolve_writes(&mut self.work)?;
        let mut refusals = Vec::new();
        for arrival in self.notes.trace(&mut self.work.program)? {
            self.learn_from(&arrival);
            if refusals.len() < MAX_ERRORS
                && let Some(message) = self.error_for(&arrival)?
            {
                // An error points at a literal's definition, where it must be fixed, and at the use
                // of anything else.
                let places = match arrival.mark {
                    Some((Mark::Latin1(_), written)) => [written, arrival.at],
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
            (Sink::Watched(Watch::OpenReceiver(call)), Some(Mark::Type(class))) => {
                Discovery::Receives(call.clone(), class.clone())
            }
            (Sink::Watched(Watch::Copied(ty)), None) => Discovery::ComesFromOutside(ty.clone()),
            (Sink::Watched(Watch::Changed), Some(Mark::Type(class))) => {
                Discovery::Changed(class.clone())
            }
            (Sink::Watched(Watch::UncheckedAs(wanted)), Some(Mark::Type(ty)))
                if !self.is_assignable(ty, wanted).unwrap_or(false) =>
            {
                Discovery::AsCanFail(wanted.clone())
            }
            (Sink::Container, Some(Mark::Type(class))) => Discovery::PutInContainer(class.clone()),
            _ => return,
        };
        self.discoveries.add(discovery);
    }

    fn error_for(&self, arrival: &Arrival<Mark, Watch>) -> Result<Option<String>> {
        let type_system = self.type_system;
        let mark = arrival.mark.as_ref().map(|it| &it.0);
        Ok(Some(match (&arrival.sink, mark) {
            (Sink::Outside, Some(Mark::Confined(reason))) => reason.clone(),
            (Sink::Outside, Some(Mark::Latin1(text))) => two_encodings(text),
            (Sink::Outside, Some(Mark::Type(ty))) if type_system.derives_from(ty, "System.Exception") => {
                refusals::exception_leaves("Message")
            }
            (Sink::Watched(Watch::Tag), None) => refusals::FOREIGN_CLASS.into(),
            (Sink::Watched(Watch::LongTuple), None) => {
                "nccs lays a tuple of more than seven items out flat, and .NET nests it, so one from outside the contract cannot be read; use a struct".into()
            }
            (Sink::Watched(Watch::Chars(member)), Some(Mark::NotAscii(text))) => {
                refusals::char_wise(member, text)
            }
            (Sink::Watched(Watch::LaterLength), Some(Mark::MaybeWithoutRows)) => {
                "this array may have no rows, and then has nowhere to keep its other lengths; use the length that it was made with".into()
            }
            (Sink::Watched(Watch::OpenReceiver(Task::Virtual(method, _))), Some(Mark::Type(ty)))
                if type_system.method_name(method) == "ToString" =>
            {
                if matches!(ty, Ty::Array(_) | Ty::Grid(..)) {
                    no_text(&type_system.show(ty))
                } else if type_system.is_enum(ty) || matches!(type_system.name(ty), "System.Char" | "System.Enum") {
                    refusals::boxed_as_number(&type_system.show(ty), "ToString()")
                } else {
                    return Ok(None);
                }
            }
            (Sink::Watched(Watch::TypeTest(wanted)), Some(Mark::Type(ty))) if self.passes_for(ty, wanted)? => {
                refusals::look_alike(&type_system.show(ty), &type_system.show(wanted))
            }
            (Sink::Watched(Watch::ComparedWithStruct(own)), Some(Mark::Type(ty)))
                if ty != own && !type_system.shape(ty)?.is_scalar() && !type_system.is_buffer(ty) =>
            {
                refusals::look_alike(&type_system.show(ty), &type_system.show(own))
            }
            _ => return Ok(None),
        }))
    }

    /// Whether a `ty` is not a `wanted`, but is the same type of item.
    fn passes_for(&self, ty: &Ty, wanted: &Ty) -> Result<bool> {
        let type_system = self.type_system;
        let is_number =
            |it: &Ty| Ok::<_, Error>(type_system.abi_type(it)? == ParameterType::Integer);
        let is_list = |it: &Ty| {
            let kind = type_system.abi_type(it)?;
            Ok::<_, Error>(matches!(kind, ParameterType::Array | ParameterType::Any))
        };
        Ok(!self.is_assignable(ty, wanted)?
            && (is_number(ty)? && is_number(wanted)? || is_list(ty)? && is_list(wanted)?))
    }

    fn is_assignable(&self, ty: &Ty, wanted: &Ty) -> Result<bool> {
        let type_system = self.type_system;
        Ok(match (ty, wanted) {
            (Ty::Array(element), Ty::Array(of))
                if type_system.shape(element)? == Shape::Reference =>
            {
                element == of || type_system.is_subtype(element, of)?
            }
            _ => type_system.is_subtype(ty, wanted)?,
        })
    }
}

/// Why a `ty` that inherits its `ToString` cannot be turned into text.
pub(super) fn no_text(ty: &str) -> String {
    let advice = match ty {
        "System.Byte[]" => "for the bytes as text, use ToByteString()",
        _ if ty.ends_with("Exception") => "use its Message",
        _ => "override ToString, or join the fields or elements yourself",
    };
    format!("on .NET the text of a {ty} has its type's name, which items do not carry; {advice}")
}

fn two_encodings(text: &str) -> String {
    const SHOWN_CHARS: usize = 24;
    let shown = refusals::quoted(text);
    let bytes: Vec<_> =
        text.chars().take(SHOWN_CHARS).map(|it| format!("0x{:02x}", u32::from(it))).collect();
    let more = if text.chars().count() > SHOWN_CHARS { ", …" } else { "" };
    format!(
        "the literal {shown} can reach storage or otherwise leave the contract, and it has two meanings: \
         nccs writes one byte for each char, and strings are otherwise UTF-8. \
         For nccs's bytes write new byte[] {{ {}{more} }}.ToByteString(), \
         and for UTF-8 write {shown}u8.ToArray().ToByteString()",
        bytes.join(", ")
    )
}
