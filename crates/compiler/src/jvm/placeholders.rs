//! Where class files have placeholders.

use std::collections::BTreeSet;

use cafebabe::{
    ClassFile,
    attributes::{Annotation, AnnotationElementValue as Element, AttributeData},
    constant_pool::{ConstantPoolItem, LiteralConstant},
};

use super::{classes::Classes, dynamic::RECIPE_HOLES};
pub(super) use crate::front::placeholders::{fill, name_of};
use crate::{Placeholders, error::Result};

/// The names of the placeholders in the user's classes.
pub(super) fn names<'a>(classes: &'a Classes<'a>) -> BTreeSet<String> {
    let mut names = classes.placeholders_in_annotations.clone();
    for item in classes.users().flat_map(|class| class.file.constantpool_iter()) {
        if let ConstantPoolItem::LiteralConstant(LiteralConstant::String(text)) = item {
            names.extend(text.split(RECIPE_HOLES).filter_map(name_of).map(String::from));
        }
    }
    names
}

/// Fills in the devpack's annotations in `class`, and adds the names that they had to `names`.
pub(super) fn fill_annotations(
    class: &mut ClassFile<'_>,
    values: &Placeholders,
    names: &mut BTreeSet<String>,
) -> Result<()> {
    let of_fields = class.fields.iter_mut().flat_map(|it| &mut it.attributes);
    let of_methods = class.methods.iter_mut().flat_map(|it| &mut it.attributes);
    let mut elements = Vec::new();
    for attribute in class.attributes.iter_mut().chain(of_fields).chain(of_methods) {
        if let AttributeData::RuntimeInvisibleAnnotations(list)
        | AttributeData::RuntimeVisibleAnnotations(list) = &mut attribute.data
        {
            let is_the_devpacks = |it: &&mut Annotation<'_>| {
                it.type_descriptor.to_string().starts_with("Lio/neow3j/")
            };
            elements.extend(
                list.iter_mut()
                    .filter(is_the_devpacks)
                    .flat_map(|it| &mut it.elements)
                    .map(|it| &mut it.value),
            );
        }
    }
    while let Some(element) = elements.pop() {
        match element {
            Element::StringConstant(text) => {
                names.extend(name_of(text).map(String::from));
                *text = fill(text, values)?.to_owned().into();
            }
            Element::ArrayValue(items) => elements.extend(items),
            Element::AnnotationValue(inner) => {
                elements.extend(inner.elements.iter_mut().map(|it| &mut it.value))
            }
            _ => {}
        }
    }
    Ok(())
}

/// `String.hashCode`, by which `javac` sorts the labels of a `switch`.
pub(super) fn hash_code(text: &str) -> i32 {
    text.encode_utf16().fold(0, |hash: i32, unit| hash.wrapping_mul(31).wrapping_add(unit.into()))
}
