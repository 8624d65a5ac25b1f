//! The devpack's annotations.

use cafebabe::attributes::{
    Annotation, AnnotationElementValue as Element, AttributeData, AttributeInfo,
};
use pila_neo_format::{Dialect, n3, syscall};

use crate::{
    error::{Error, Result, fail},
    front::{literal::Literal, machine_code::Piece},
};

pub(super) trait Annotated<'a> {
    /// The annotations with this simple name, including repeated ones inside their container.
    fn annotations(&self, name: &str) -> Vec<&Annotation<'a>>;

    /// The `value` element of the first annotation with this name.
    fn annotation_text(&self, name: &str) -> Option<String> {
        self.annotations(name).first().map(|it| text(it, "value"))
    }
}

impl<'a> Annotated<'a> for Vec<AttributeInfo<'a>> {
    fn annotations(&self, name: &str) -> Vec<&Annotation<'a>> {
        let lists = self.iter().filter_map(|it| match &it.data {
            AttributeData::RuntimeInvisibleAnnotations(list)
            | AttributeData::RuntimeVisibleAnnotations(list) => Some(list),
            _ => None,
        });
        let with_repeats = lists.flatten().flat_map(|annotation| {
            let inner = elements(annotation, "value").iter();
            inner
                .filter_map(
                    |it| if let Element::AnnotationValue(it) = it { Some(it) } else { None },
                )
                .chain([annotation])
        });
        let names =
            ["io/neow3j/devpack/annotations", "pila"].map(|package| format!("L{package}/{name};"));
        with_repeats.filter(|it| names.contains(&it.type_descriptor.to_string())).collect()
    }
}

/// The items of an array element, or a single element as one item. Empty if the element has its
/// default.
fn elements<'t, 'a>(annotation: &'t Annotation<'a>, name: &str) -> &'t [Element<'a>] {
    match annotation.elements.iter().find(|it| it.name == name).map(|it| &it.value) {
        Some(Element::ArrayValue(items)) => items,
        other => other.map_or(&[], std::slice::from_ref),
    }
}

/// Strings, or the names of an enum's constants.
pub(super) fn texts(annotation: &Annotation<'_>, name: &str) -> Vec<String> {
    let text = |element: &Element<'_>| match element {
        Element::StringConstant(text) | Element::EnumConstant { const_name: text, .. } => {
            Some(text.to_string())
        }
        _ => None,
    };
    elements(annotation, name).iter().filter_map(text).collect()
}

pub(super) fn text(annotation: &Annotation<'_>, name: &str) -> String {
    texts(annotation, name).pop().unwrap_or_default()
}

pub(super) fn bytes(annotation: &Annotation<'_>, name: &str) -> Vec<u8> {
    elements(annotation, name)
        .iter()
        .filter_map(
            |it| if let Element::ByteConstant(byte) = it { Some(*byte as u8) } else { None },
        )
        .collect()
}

/// What a method's `@Instruction`s say.
pub(super) fn pieces(attributes: &Vec<AttributeInfo<'_>>) -> Result<Vec<Piece>> {
    let piece = |annotation: &Annotation<'_>| {
        let service = text(annotation, "interopService").replace('_', "");
        let name = text(annotation, "opcode");
        if !matches!(&service[..], "" | "DUMMY") {
            let found = syscall::all(Dialect::N3)
                .find(|it| it.name.replace('.', "").eq_ignore_ascii_case(&service));
            return found
                .map(|it| Piece::Syscall(it.name.into()))
                .ok_or_else(|| Error::new(format!("N3 has no service {service}")));
        }
        let opcode = match Dialect::N3.opcode_named(&name) {
            None if !name.is_empty() => fail!("N3 has no opcode {name}"),
            opcode => opcode.filter(|&it| it != n3::NOP),
        };
        Ok(Piece::Portable(
            [
                Vec::from_iter(opcode),
                bytes(annotation, "operandPrefix"),
                bytes(annotation, "operand"),
            ]
            .concat(),
        ))
    };
    attributes.annotations("Instruction").into_iter().map(piece).collect()
}

pub(super) fn literal(attributes: &Vec<AttributeInfo<'_>>) -> Option<Literal> {
    Some(match &attributes.annotation_text("Literal")?[..] {
        "hash160" => Literal::Hash160,
        "hash256" => Literal::Hash256,
        "publicKey" => Literal::PublicKey,
        "integer" => Literal::Integer,
        _ => Literal::Hex,
    })
}
