//! Builds a contract's description from a class's members and annotations.

use cafebabe::{
    ClassAccessFlags, FieldAccessFlags, FieldInfo, MethodAccessFlags,
    attributes::{Annotation, AttributeData, LocalVariableEntry},
    constant_pool::ConstantPoolItem,
};
use itertools::Itertools;
use pila_neo_format::manifest::{self, Event, ParameterType, Party};

use super::{
    annotations::{Annotated, text, texts},
    classes::{Class, Classes, Method, class_in, plain, split_descriptor},
    other_contracts::native_hash,
    placeholders::hash_code,
    releases::ORDERED_EVENTS,
};
use crate::{
    error::{Error, Result, fail},
    front::{
        NO_FLOATS,
        contract::{Description, parameters, party},
    },
    ir::LocalScope,
};

const DEVPACK: &str = "io/neow3j/devpack/";

/// The annotations on a class that fill a manifest, and so show that it is a contract.
pub const MANIFEST_ANNOTATIONS: [&str; 7] = [
    "DisplayName",
    "ManifestExtra",
    "Permission",
    "SupportedStandard",
    "SupportedStandards",
    "Trust",
    "ContractSourceCode",
];

fn is_exported(method: Method<'_>) -> bool {
    let hidden = MethodAccessFlags::SYNTHETIC | MethodAccessFlags::NATIVE;
    method.is(MethodAccessFlags::PUBLIC)
        && method.is(MethodAccessFlags::STATIC)
        && !method.is(hidden)
}

fn exports<'a>(class: &'a Class<'a>) -> impl Iterator<Item = Method<'a>> {
    class.methods().filter(|&it| is_exported(it))
}

/// The contract classes: those that are `named`, if any are. Java has no marker for them, so otherwise
/// they are the classes with a manifest annotation or a callback's, if any has the former. Failing
/// that, they are those with public static methods that no other such class uses.
pub(super) fn classes<'a>(
    classes: &'a Classes<'a>,
    named: &[String],
) -> Result<Vec<&'a Class<'a>>> {
    let find = |name: &String| {
        let mut users = classes.users();
        let class =
            users.find(|it| it.show() == name.replace('$', ".") && exports(it).next().is_some());
        class.ok_or_else(|| Error::new(format!("{name} is named as a contract, but there is no such class with a public static method")))
    };
    if !named.is_empty() {
        return named.iter().unique().map(find).collect();
    }
    let is_candidate = |it: &&'a Class<'a>| {
        it.is(ClassAccessFlags::PUBLIC)
            && !it.is(ClassAccessFlags::ENUM)
            && !it.name.contains('$')
            && exports(it).next().is_some()
    };
    let all: Vec<_> = classes.users().filter(is_candidate).collect();
    let is_marked = |it: &&Class<'_>| {
        MANIFEST_ANNOTATIONS.iter().any(|mark| !it.file.attributes.annotations(mark).is_empty())
    };
    let is_unused = |it: &&Class<'_>| {
        let mut mentions = all
            .iter()
            .filter(|other| other.name != it.name)
            .flat_map(|other| other.file.constantpool_iter());
        !mentions.any(|item| matches!(item, ConstantPoolItem::ClassInfo(name) if name == it.name))
    };
    let has_marked = all.iter().any(is_marked);
    let has_callback =
        |it: &&'a Class<'a>| it.methods().any(|method| callbacks(method).next().is_some());
    let choices = [
        all.iter()
            .copied()
            .filter(|it| has_marked && (is_marked(it) || has_callback(it)))
            .collect(),
        all.iter().copied().filter(is_unused).collect(),
        all.clone(),
    ];
    Ok(choices.into_iter().find(|it: &Vec<_>| !it.is_empty()).unwrap_or_default())
}

pub(super) fn abi_type(classes: &Classes<'_>, descriptor: &str) -> Result<ParameterType> {
    use ParameterType::*;
    let class = class_in(descriptor).unwrap_or(descriptor);
    Ok(
        match class.strip_prefix(DEVPACK).or(class.strip_prefix("java/lang/")).unwrap_or(descriptor)
        {
            "V" => Void,
            "Z" | "Boolean" => Boolean,
            "B" | "C" | "S" | "I" | "J" | "Byte" | "Character" | "Short" | "Integer" | "Long" => {
                Integer
            }
            "F" | "D" | "Float" | "Double" => fail!("{NO_FLOATS}"),
            "[B" | "[Ljava/lang/Byte;" | "ByteString" => ByteArray,
            "String" => String,
            "Hash160" => Hash160,
            "Hash256" => Hash256,
            "ECPoint" => PublicKey,
            "Map" => Map,
            "List" | "Iterator$Struct" => Array,
            _ if descriptor.starts_with('[') => Array,
            _ if classes.is_subtype(class, "io/neow3j/devpack/InteropInterface") => {
                InteropInterface
            }
            _ => Any,
        },
    )
}

/// A method's parameters, with names from `-parameters` or `-g`, or else numbered.
pub(super) fn named_parameters(
    classes: &Classes<'_>,
    method: Method<'_>,
) -> Result<Vec<(String, ParameterType)>> {
    let declared = method.info.attributes.iter().find_map(|it| {
        if let AttributeData::MethodParameters(all) = &it.data { Some(all) } else { None }
    });
    let mut slot = usize::from(!method.is(MethodAccessFlags::STATIC));
    let named = |(index, descriptor): (usize, &str)| {
        let name = declared.and_then(|all| all.get(index)?.name.as_deref());
        let name = name
            .or(local_variables(method)
                .find(|it| usize::from(it.index) == slot)
                .map(|it| &*it.name))
            .map_or_else(|| format!("arg{index}"), Into::into);
        slot += 1 + usize::from(descriptor == "J");
        Ok((name, abi_type(classes, descriptor)?))
    };
    split_descriptor(method.descriptor).0.into_iter().enumerate().map(named).collect()
}

/// The parameters and locals that `javac -g` lists.
pub(super) fn local_variables(method: Method<'_>) -> impl Iterator<Item = &LocalVariableEntry<'_>> {
    let attributes = method.code().into_iter().flat_map(|code| &code.attributes);
    let tables = attributes.filter_map(|it| {
        if let AttributeData::LocalVariableTable(table) = &it.data { Some(table) } else { None }
    });
    tables.flatten()
}

/// The variables that live in a slot, one after another.
pub(super) fn local_scopes(
    classes: &Classes<'_>,
    method: Method<'_>,
    slot: usize,
) -> Vec<LocalScope> {
    let scope = |it: &LocalVariableEntry<'_>| {
        let kind = abi_type(classes, &plain(&it.descriptor)).unwrap_or(ParameterType::Any);
        let start = usize::from(it.start_pc);
        LocalScope {
            label: (it.name.to_string(), kind),
            offsets: start..start + usize::from(it.length),
        }
    };
    local_variables(method).filter(|it| usize::from(it.index) == slot).map(scope).collect()
}

/// The event that a static field is, if it is one.
pub(super) fn event(classes: &Classes<'_>, field: &FieldInfo<'_>) -> Result<Option<Event>> {
    if !field.descriptor.to_string().starts_with("Lio/neow3j/devpack/events/") {
        return Ok(None);
    }
    let signature = field.attributes.iter().find_map(|it| {
        if let AttributeData::Signature(text) = &it.data { Some(text) } else { None }
    });
    // Splits the type arguments, ignoring their own nested arguments.
    let mut depth = 0;
    let outer = signature.map_or("", |it| it).chars().filter(|&letter| {
        depth += i32::from(letter == '<');
        let is_kept = depth == 1 && !"<>+-".contains(letter);
        depth -= i32::from(letter == '>');
        is_kept
    });
    let arguments = format!("({})V", outer.collect::<String>());
    let types = split_descriptor(&arguments).0;
    let names = field
        .attributes
        .annotations("EventParameterNames")
        .first()
        .map(|it| texts(it, "value"))
        .unwrap_or_default();
    if !names.is_empty() && names.len() != types.len() {
        fail!(
            "the event {} has {} parameters, but {} names for them",
            field.name,
            types.len(),
            names.len()
        );
    }
    let named = |(index, ty): (usize, &&str)| {
        Ok((
            names.get(index).cloned().unwrap_or_else(|| format!("arg{}", index + 1)),
            abi_type(classes, ty)?,
        ))
    };
    let name = field.attributes.annotation_text("DisplayName").unwrap_or(field.name.to_string());
    Ok(Some(Event {
        name,
        parameters: parameters(&types.iter().enumerate().map(named).collect::<Result<Vec<_>>>()?),
    }))
}

/// Sorts events as a `java.util.HashMap` by their names lists them.
fn sort_as_hash_map(events: &mut [Event]) {
    let capacity = (events.len() * 4).div_ceil(3).next_power_of_two().max(16);
    events.sort_by_key(|event| {
        let hash = hash_code(&event.name).cast_unsigned();
        (hash ^ hash >> 16) as usize % capacity
    });
}

/// The contract's name in its manifest.
pub(super) fn name(class: &Class<'_>) -> String {
    let own = || class.show().rsplit('.').next().unwrap_or_default().into();
    class.file.attributes.annotation_text("DisplayName").unwrap_or_else(own)
}

/// The contract's description, and the methods that callers can invoke, in the description's order.
pub(super) fn describe<'a>(
    classes: &'a Classes<'a>,
    class: &'a Class<'a>,
) -> Result<(Description, Vec<Method<'a>>)> {
    let attributes = &class.file.attributes;
    let owner = class.show();
    let name = name(class);
    let source_url = attributes.annotation_text("ContractSourceCode").unwrap_or_default();
    let mut description = Description { name, owner, source_url, ..Description::default() };
    let party_of = |it: &Annotation<'_>| match &text(it, "nativeContract")[..] {
        "" | "None" => party(&text(it, "contract")),
        _ if !text(it, "contract").is_empty() => {
            fail!("a @Permission or @Trust names either a contract or a nativeContract, not both")
        }
        native => native_hash(classes, native).map(Party::Contract),
    };
    for it in attributes.annotations("Permission") {
        description.permissions.push((party_of(it)?, texts(it, "methods")));
    }
    description.trusts =
        attributes.annotations("Trust").into_iter().map(party_of).collect::<Result<_>>()?;
    description.extra.extend(
        attributes
            .annotations("ManifestExtra")
            .iter()
            .map(|it| (text(it, "key"), text(it, "value").into())),
    );
    for it in attributes.annotations("SupportedStandards") {
        description.standards.extend(texts(it, "value"));
    }
    for it in attributes.annotations("SupportedStandard") {
        description.standards.push(
            match (&text(it, "neoStandard")[..], text(it, "customStandard")) {
                ("" | "None", custom) => custom,
                (standard, custom) if custom.is_empty() => standard.replace('_', "-"),
                _ => fail!(
                    "a @SupportedStandard names either a neoStandard or a customStandard, not both"
                ),
            },
        );
    }
    for field in
        class.file.fields.iter().filter(|it| it.access_flags.contains(FieldAccessFlags::STATIC))
    {
        event(classes, field)?.into_iter().try_for_each(|event| description.add_event(event))?;
    }
    if classes.release < ORDERED_EVENTS {
        sort_as_hash_map(&mut description.events);
    }
    for method in class.methods().filter(|it| !it.is(MethodAccessFlags::SYNTHETIC)) {
        let locate =
            |error: Error| error.within(&method.show(), method.spans().first().map(|it| &it.1));
        check_annotations(classes, method).map_err(locate)?;
        if is_exported(method) {
            description.methods.push(describe_method(classes, method).map_err(locate)?);
        }
    }
    Ok((description, exports(class).collect()))
}

/// A method that the chain or a token calls by a fixed name.
struct Callback {
    annotation: &'static str,
    name: &'static str,
    /// The required parameter types, or `None` if any are allowed.
    parameters: Option<&'static [ParameterType]>,
    result: ParameterType,
    /// The signature, for messages.
    in_java: &'static str,
}

const CALLBACKS: [Callback; 4] = {
    use ParameterType::*;
    [
        Callback {
            annotation: "OnDeployment",
            name: "_deploy",
            parameters: Some(&[Any, Boolean]),
            result: Void,
            in_java: "void (Object, boolean)",
        },
        Callback {
            annotation: "OnVerification",
            name: "verify",
            parameters: None,
            result: Boolean,
            in_java: "boolean (…)",
        },
        Callback {
            annotation: "OnNEP17Payment",
            name: "onNEP17Payment",
            parameters: Some(&[Hash160, Integer, Any]),
            result: Void,
            in_java: "void (Hash160, int, Object)",
        },
        Callback {
            annotation: "OnNEP11Payment",
            name: "onNEP11Payment",
            parameters: Some(&[Hash160, Integer, ByteArray, Any]),
            result: Void,
            in_java: "void (Hash160, int, ByteString, Object)",
        },
    ]
};

fn callbacks(method: Method<'_>) -> impl Iterator<Item = &'static Callback> {
    CALLBACKS.iter().filter(move |it| !method.info.attributes.annotations(it.annotation).is_empty())
}

/// Refuses annotations that could have no effect, or that promise a method which callers cannot use.
fn check_annotations(classes: &Classes<'_>, method: Method<'_>) -> Result<()> {
    if !is_exported(method) && !method.info.attributes.annotations("Safe").is_empty() {
        fail!("@Safe has no effect on a method that is not public and static; remove it");
    }
    let Some(Callback { annotation, parameters, result, in_java, .. }) = callbacks(method).next()
    else {
        return Ok(());
    };
    if let Some(other) = callbacks(method).nth(1) {
        fail!(
            "a method has one name, so it cannot be both @{annotation} and @{}",
            other.annotation
        );
    }
    let kinds: Vec<_> = named_parameters(classes, method)?.into_iter().map(|it| it.1).collect();
    let fits = parameters.is_none_or(|it| it == kinds)
        && abi_type(classes, split_descriptor(method.descriptor).1)? == *result;
    if !fits || !is_exported(method) {
        fail!("a method with @{annotation} must be public static {in_java}");
    }
    Ok(())
}

fn describe_method(classes: &Classes<'_>, method: Method<'_>) -> Result<manifest::Method> {
    Ok(manifest::Method {
        name: callbacks(method).next().map_or(&*method.info.name, |it| it.name).into(),
        parameters: parameters(&named_parameters(classes, method)?),
        return_type: abi_type(classes, split_descriptor(method.descriptor).1)?,
        offset: 0,
        safe: !method.info.attributes.annotations("Safe").is_empty(),
    })
}
