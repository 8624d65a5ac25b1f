//! Builds a contract's description from a class's members and attributes.

use itertools::Itertools;
use pila_neo_format::{
    Dialect,
    manifest::{self, Event, ParameterType},
};
use serde_json::Value as Json;

use super::{
    model::{Argument, Attribute, Context, Method, Shape, Ty, TypeSystem},
    nccs::Naming,
    read::{Token, flags, table},
};
use crate::{
    error::{Error, Result, fail},
    front::contract::{Description, parameters, party},
    library::UNNAMED_ASSEMBLY,
};

const BASE: &str = "Neo.SmartContract.Framework.SmartContract";

pub(super) fn classes(type_system: &TypeSystem<'_>, dialect: Dialect) -> Vec<Ty> {
    // Legacy's own compiler requires only a `Main`. A console program's `Main` is seldom public, so
    // it does not match.
    let is_legacy_contract = |ty: &Ty| {
        let is_public = |it: Method| type_system.method_flags(&it) & flags::ACCESS == flags::PUBLIC;
        dialect == Dialect::Legacy
            && main_of(type_system, ty)
                .is_some_and(|it| is_public(it) || type_system.derives_from(ty, BASE))
    };
    let is_contract = |ty: &Ty| {
        let bits = type_system.flags(ty);
        matches!(bits & flags::TYPE_VISIBILITY, 1 | 2)
            && bits & flags::TYPE_ABSTRACT == 0
            && type_system.derives_from(ty, BASE)
    };
    let with_main: Vec<_> = type_system.user_types().filter(is_legacy_contract).collect();
    if with_main.is_empty() {
        type_system.user_types().filter(is_contract).collect()
    } else {
        with_main
    }
}

pub(super) fn main_of(type_system: &TypeSystem<'_>, class: &Ty) -> Option<Method> {
    type_system
        .methods_named(class, "Main")
        .into_iter()
        .find(|it| type_system.method_flags(it) & flags::STATIC != 0)
}

/// The class and those of its bases that add to a contract, base first.
fn lineage(type_system: &TypeSystem<'_>, class: &Ty) -> Result<Vec<Ty>> {
    let mut classes = type_system.ancestors(class)?;
    classes.retain(|it| ![BASE, "System.Object"].contains(&type_system.name(it)));
    classes.reverse();
    Ok(classes)
}

/// The classes whose attributes fill in the manifest, in the order in which nccs applies them. So where
/// a base class and the contract's own give the same entry, the base class's counts.
fn with_attributes(type_system: &TypeSystem<'_>, class: &Ty) -> Result<Vec<Ty>> {
    let count = if type_system.nccs.inherits_attributes { usize::MAX } else { 1 };
    Ok(lineage(type_system, class)?.into_iter().rev().take(count).collect())
}

/// The name by which other contracts call it.
pub(super) fn abi_name(
    type_system: &TypeSystem<'_>,
    method: &Method,
    dialect: Dialect,
) -> Result<String> {
    let name = type_system.method_name(method);
    let is_accessor = type_system.method_flags(method) & flags::METHOD_SPECIAL_NAME != 0;
    let is_setter = is_accessor && name.starts_with("set_");
    let attributes = if is_setter {
        type_system.attributes(method.assembly, method.token())?
    } else {
        type_system.method_attributes(method)?
    };
    let lowered = |name: &str| {
        name.chars().take(1).flat_map(char::to_lowercase).chain(name.chars().skip(1)).collect()
    };
    Ok(match type_system.attribute_text(&attributes, "DisplayName")? {
        Some(name) => name,
        None if dialect == Dialect::Legacy => name.into(),
        None if is_setter => name.replacen('_', "", 1),
        None => lowered(name.strip_prefix("get_").filter(|_| is_accessor).unwrap_or(name)),
    })
}

pub(super) fn named_parameters(
    type_system: &TypeSystem<'_>,
    method: &Method,
) -> Result<Vec<(String, Ty)>> {
    let named = |(index, ty): (usize, Ty)| {
        let name = type_system.assemblies[method.assembly]
            .parameter_name(method.row, index)?
            .filter(|it| !it.is_empty());
        Ok((name.map_or_else(|| format!("arg{index}"), Into::into), ty))
    };
    type_system.signature(method)?.params.into_iter().enumerate().map(named).collect()
}

fn abi_parameters(
    type_system: &TypeSystem<'_>,
    method: &Method,
) -> Result<Vec<manifest::Parameter>> {
    let typed = |(name, ty): (String, Ty)| match type_system.shape(&ty)? {
        Shape::ByRef => fail!(
            "a caller cannot pass {name} by reference; make the method private, or return a tuple"
        ),
        _ => Ok((name, type_system.abi_type(&ty)?)),
    };
    Ok(parameters(
        &named_parameters(type_system, method)?
            .into_iter()
            .map(typed)
            .collect::<Result<Vec<_>>>()?,
    ))
}

/// The event that `class` declares under this name, if any.
pub(super) fn event_named(
    type_system: &TypeSystem<'_>,
    class: &Ty,
    name: &str,
) -> Result<Option<Event>> {
    let Some(id) = class.id() else { return Ok(None) };
    let metadata = &type_system.assemblies[id.assembly].metadata;
    let mut rows = type_system.definition(id).events.clone().map(|row| Token(table::EVENT, row));
    let Some(row) = rows.find(|&row| metadata.string(row, 1).is_ok_and(|it| it == name)) else {
        return Ok(None);
    };
    let delegate = type_system
        .resolve_type(Context::new(id.assembly, class.args()), metadata.token(row, 2)?)?;
    type_system.shape(&delegate)?;
    let invoke = type_system
        .methods_named(&delegate, "Invoke")
        .pop()
        .ok_or_else(|| Error::damaged("an event has no delegate"))?;
    if type_system.signature(&invoke)?.has_result() {
        fail!("an event has no result, so its delegate must return void");
    }
    let name = type_system
        .attribute_text(&type_system.attributes(id.assembly, row)?, "DisplayName")?
        .unwrap_or(name.into());
    Ok(Some(Event { name, parameters: abi_parameters(type_system, &invoke)? }))
}

/// The contract's name in its manifest. `all` are the classes of every contract.
pub(super) fn name(type_system: &TypeSystem<'_>, class: &Ty, all: &[Ty]) -> Result<String> {
    let home = |ty: &Ty| ty.id().map(|id| id.assembly);
    // The releases that name a contract after its assembly allowed only one in each.
    let is_alone = all.iter().filter(|it| home(it) == home(class)).count() == 1;
    let assembly = home(class)
        .map(|index| type_system.assemblies[index].name.to_owned())
        .filter(|name| is_alone && !name.starts_with(UNNAMED_ASSEMBLY));
    let mut shown = None;
    for class in with_attributes(type_system, class)? {
        let attributes = type_system.type_attributes(&class)?;
        shown = type_system.attribute_text(&attributes, "DisplayName")?.or(shown);
    }
    let chosen = match type_system.nccs.naming {
        Naming::AssemblyThenDisplayName => assembly.or(shown),
        Naming::DisplayNameThenAssembly => shown.or(assembly),
        Naming::DisplayName => shown,
    };
    let own = || type_system.show(class).rsplit('.').next().unwrap_or_default().into();
    Ok(chosen.unwrap_or_else(own))
}

/// Whether `method`, which a derived class declares, overrides or hides `old`.
fn replaces(type_system: &TypeSystem<'_>, method: &Method, old: &Method) -> bool {
    // A method hides a property of its name, and a property hides a method.
    let source_name = |it: &Method| {
        let name = type_system.method_name(it);
        let is_accessor = type_system.method_flags(it) & flags::METHOD_SPECIAL_NAME != 0;
        name.strip_prefix("get_").filter(|_| is_accessor).unwrap_or(name)
    };
    let params = |it: &Method| type_system.signature(it).map(|it| it.params);
    source_name(method) == source_name(old) && params(method) == params(old)
}

/// The contract's description, and the methods that callers can invoke, in the description's order.
pub(super) fn describe(
    type_system: &TypeSystem<'_>,
    contract: &Ty,
    name: &str,
    dialect: Dialect,
) -> Result<(Description, Vec<Method>)> {
    let (name, owner) = (name.to_owned(), type_system.show(contract));
    let mut description =
        Description { name, owner, permits_tokens: true, ..Description::default() };
    let mut exports: Vec<(Method, manifest::Method)> = Vec::new();
    let main = main_of(type_system, contract).filter(|_| dialect == Dialect::Legacy);
    for class in lineage(type_system, contract)? {
        for method in type_system.methods(&class) {
            let described = describe_method(
                type_system,
                &method,
                dialect,
                Some(&method) == main.as_ref(),
                &mut description,
            );
            let Some(mut abi) = described.map_err(|error| {
                error.within(
                    &type_system.show_method(&method),
                    type_system.first_span(&method).as_ref(),
                )
            })?
            else {
                continue;
            };
            match exports.iter_mut().find(|old| replaces(type_system, &method, &old.0)) {
                Some(old) => {
                    let bits = type_system.method_flags(&method);
                    abi.safe |= old.1.safe
                        && type_system.nccs.inherits_safe
                        && bits & (flags::METHOD_VIRTUAL | flags::METHOD_NEW_SLOT)
                            == flags::METHOD_VIRTUAL;
                    *old = (method, abi);
                }
                None => exports.push((method, abi)),
            }
        }
    }
    for class in with_attributes(type_system, contract)? {
        let attributes = type_system.type_attributes(&class)?;
        apply_attributes(type_system, &attributes, dialect, &mut description)?;
    }
    if let Some(id) = contract.id().filter(|_| dialect == Dialect::Legacy) {
        for on in [Token(table::ASSEMBLY, 1), Token(table::MODULE, 1)] {
            apply_attributes(
                type_system,
                &type_system.attributes(id.assembly, on)?,
                dialect,
                &mut description,
            )?;
        }
    }
    exports.sort_by_key(|it| Some(&it.0) != main.as_ref());
    let (methods, abi) = exports.into_iter().unzip();
    description.methods = abi;
    Ok((description, methods))
}

/// Describes a method, or returns `None` if callers cannot invoke it. If it is a public event's
/// accessor, that event is added.
fn describe_method(
    type_system: &TypeSystem<'_>,
    method: &Method,
    dialect: Dialect,
    is_main: bool,
    description: &mut Description,
) -> Result<Option<manifest::Method>> {
    let (bits, name) = (type_system.method_flags(method), type_system.method_name(method));
    if bits & flags::ACCESS != flags::PUBLIC && !is_main {
        return Ok(None);
    }
    let prefix = name.split_once('_').filter(|_| bits & flags::METHOD_SPECIAL_NAME != 0);
    if let Some(("add", event)) = prefix {
        event_named(type_system, &method.owner, event)?
            .into_iter()
            .try_for_each(|event| description.add_event(event))?;
    }
    let signature = type_system.signature(method)?;
    if matches!(prefix, Some(("add" | "remove" | "op", _)))
        || name.starts_with('.')
        || signature.generic_count > 0
    {
        return Ok(None);
    }
    if type_system.shape(&signature.result) == Ok(Shape::ByRef) {
        fail!("a caller cannot be given a reference; make the method private");
    }
    let safe = type_system.attribute(&type_system.method_attributes(method)?, "Safe")?.is_some();
    if safe && matches!(prefix, Some(("set", _))) {
        fail!(
            "a [Safe] method cannot write, so a setter cannot be [Safe]; put the attribute on the getter alone"
        );
    }
    let return_type = match type_system.abi_type(&signature.result)? {
        ParameterType::Any if dialect == Dialect::Legacy => ParameterType::ByteArray,
        other => other,
    };
    Ok(Some(manifest::Method {
        name: if is_main { name.into() } else { abi_name(type_system, method, dialect)? },
        parameters: abi_parameters(type_system, method)?,
        return_type,
        offset: 0,
        safe,
    }))
}

fn apply_attributes(
    type_system: &TypeSystem<'_>,
    attributes: &[Attribute<'_>],
    dialect: Dialect,
    description: &mut Description,
) -> Result<()> {
    for attribute in attributes {
        let name = type_system.attribute_name(attribute);
        if type_system.framework_name(&attribute.ty).is_none() {
            continue;
        }
        let arguments = type_system.arguments(attribute)?;
        let texts: Vec<_> = arguments.iter().map(Argument::text).collect();
        let mut extra = |key: &str, value: Json| _ = description.extra.insert(key.into(), value);
        match (name, &texts[..], dialect) {
            ("Features", ..) => {
                let bits = if let [Argument::Int(bits)] = arguments[..] { bits } else { 0 };
                for (key, bit) in [("has-storage", 1), ("has-dynamic-invoke", 2), ("is-payable", 4)]
                {
                    extra(key, (bits & bit != 0).into());
                }
            }
            (_, &[value], Dialect::Legacy) => {
                extra(&name.trim_start_matches("Contract").to_lowercase(), value.into())
            }
            ("SupportedStandards", [_], _) => description
                .standards
                .extend(arguments[0].items().iter().map(|it| standard(type_system, it))),
            ("ContractPermission", [contract, _], _) => {
                let methods = arguments[1].items().iter().map(|it| it.text().into()).collect();
                description.permissions.push((party(contract)?, methods));
            }
            ("ContractTrust", [contract], _) => description.trusts.push(party(contract)?),
            ("ManifestExtra", [key, value, ..], _) => extra(key, (*value).into()),
            ("ContractAuthor", [author, rest @ ..], _) => {
                extra("Author", (*author).into());
                rest.iter().for_each(|&email| extra("E-mail", email.into()));
            }
            ("ContractEmail", &[value], _) => extra("E-mail", value.into()),
            ("ContractDescription", &[value], _) => extra("Description", value.into()),
            ("ContractVersion", &[value], _) => extra("Version", value.into()),
            ("ContractSourceCode", &[value], _) if type_system.nccs.source_is_in_nef => {
                description.source_url = value.into();
            }
            ("ContractSourceCode", &[value], _) => extra("Sourcecode", value.into()),
            _ => {}
        }
    }
    description.standards = description.standards.drain(..).sorted().dedup().collect();
    Ok(())
}

fn standard(type_system: &TypeSystem<'_>, argument: &Argument) -> String {
    let &Argument::Int(number) = argument else { return argument.text().into() };
    let members =
        type_system.enum_members(&type_system.framework("NepStandard")).unwrap_or_default();
    members
        .iter()
        .find(|it| it.1 == number)
        .map_or_else(|| number.to_string(), |it| it.0.replace("Nep", "NEP-"))
}
