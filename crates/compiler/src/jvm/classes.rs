//! The classes of the inputs and of the library, and finding members in them.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    rc::Rc,
};

use cafebabe::{
    ClassAccessFlags, ClassFile, FieldAccessFlags, FieldInfo, MethodAccessFlags, MethodInfo,
    attributes::{AttributeData, CodeData},
};
use itertools::Itertools;

use super::{annotations::Annotated, handlers::THROWABLE, placeholders, prevalidate, releases};
use crate::{
    Placeholders, Version,
    error::{Error, Result, fail},
    front::{NO_FLOATS, NO_THREADS},
    ir::Span,
};

pub(super) const OBJECT: &str = "java/lang/Object";
pub(super) const MAX_ANCESTORS: usize = 64;

/// Strips the prefix that the library's replacements for JDK classes have, because `javac` reserves
/// their real names.
pub(super) fn plain(name: &(impl ToString + ?Sized)) -> String {
    name.to_string().replace("pila/java/", "java/")
}

/// The descriptors of a method's parameters, and that of its result.
pub(super) fn split_descriptor(descriptor: &str) -> (Vec<&str>, &str) {
    let (mut rest, result) =
        descriptor.trim_start_matches('(').split_once(')').unwrap_or(("", "V"));
    let mut params = Vec::new();
    while let Some((at, first)) = rest.char_indices().find(|it| it.1 != '[') {
        let end = if first == 'L' {
            rest.find(';').map_or(rest.len(), |it| it + 1)
        } else {
            at + first.len_utf8()
        };
        params.push(&rest[..end]);
        rest = &rest[end..];
    }
    (params, result)
}

pub(super) fn class_in(descriptor: &str) -> Option<&str> {
    descriptor.strip_prefix('L')?.strip_suffix(';')
}

pub(super) fn unavailable(name: &str) -> Error {
    let name = name.replace('/', ".");
    let starts = |prefixes: &[&str]| prefixes.iter().any(|it| name.starts_with(it));
    let advice = if starts(&["java.lang.Double", "java.lang.Float", "java.math.BigDecimal"]) {
        NO_FLOATS
    } else if starts(&["java.lang.Thread", "java.util.concurrent"]) {
        NO_THREADS
    } else if starts(&["java.lang.reflect", "java.lang.Class", "java.lang.Object.getClass"]) {
        "items carry no class, so there is no reflection; use an interface or instanceof"
    } else if name.starts_with("java.lang.Math.") && name.ends_with("Exact") {
        "int and long have 256 bits here, so it would never throw; compare the result with the bounds that you need"
    } else if starts(&["java.math"]) {
        "int already has 256 bits here; use it"
    } else if starts(&["java.util"]) {
        "use arrays, or List and Map of io.neow3j.devpack"
    } else if starts(&["java.io", "java.lang.System"]) {
        "use Runtime.log, Runtime.getTime or Storage"
    } else if starts(&["java."]) {
        "pila's library lacks it; write it yourself from integers, strings and arrays"
    } else {
        "its class is not among the inputs, or does not have it"
    };
    Error::new(format!("{name} is not available: {advice}"))
}

pub(super) struct Class<'a> {
    pub name: String,
    pub file: ClassFile<'a>,
    pub is_users: bool,
    /// Each method's descriptor.
    descriptors: Vec<String>,
}

#[derive(Clone, Copy)]
pub(super) struct Method<'a> {
    pub class: &'a Class<'a>,
    pub info: &'a MethodInfo<'a>,
    pub descriptor: &'a str,
}

impl PartialEq for Method<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.info, other.info)
    }
}

impl Eq for Method<'_> {}

impl std::hash::Hash for Method<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.info, state);
    }
}

impl<'a> Method<'a> {
    pub fn is(self, flags: MethodAccessFlags) -> bool {
        self.info.access_flags.intersects(flags)
    }

    pub fn is_constructor(self) -> bool {
        self.info.name == "<init>"
    }

    pub fn code(self) -> Option<&'a CodeData<'a>> {
        self.info
            .attributes
            .iter()
            .find_map(|it| if let AttributeData::Code(code) = &it.data { Some(code) } else { None })
    }

    /// The method's line table: offsets in ascending order, each with the line of the code from
    /// there on.
    pub fn spans(self) -> Vec<(usize, Span)> {
        let Some(document) = self.class.document().map(Rc::<str>::from) else { return Vec::new() };
        let tables = self.code().into_iter().flat_map(|code| &code.attributes).filter_map(|it| {
            if let AttributeData::LineNumberTable(lines) = &it.data { Some(lines) } else { None }
        });
        let lines =
            tables.flatten().map(|it| (usize::from(it.start_pc), usize::from(it.line_number)));
        let span = |line| Span {
            document: document.clone(),
            start: (line, 1),
            end: (line, 1),
            is_hidden: false,
        };
        lines.sorted().map(|(offset, line)| (offset, span(line))).collect()
    }

    pub fn show(self) -> String {
        format!("{}.{}", self.class.show(), self.info.name)
    }
}

impl<'a> Class<'a> {
    pub fn is(&self, flags: ClassAccessFlags) -> bool {
        self.file.access_flags.intersects(flags)
    }

    pub fn show(&self) -> String {
        self.name.replace(['/', '$'], ".")
    }

    pub fn methods(&'a self) -> impl Iterator<Item = Method<'a>> {
        self.file.methods.iter().zip(&self.descriptors).map(move |(info, descriptor)| Method {
            class: self,
            info,
            descriptor,
        })
    }

    pub fn method(&'a self, name: &str, descriptor: &str) -> Option<Method<'a>> {
        self.methods().find(|it| it.info.name == name && it.descriptor == descriptor)
    }

    /// The class's source file, under its package's folders.
    pub fn document(&self) -> Option<String> {
        let file = self.file.attributes.iter().find_map(|it| {
            if let AttributeData::SourceFile(name) = &it.data { Some(name) } else { None }
        })?;
        Some(format!("{}{file}", &self.name[..self.name.rfind('/').map_or(0, |at| at + 1)]))
    }
}

pub(super) struct Classes<'a> {
    by_name: BTreeMap<String, Class<'a>>,
    /// The release of the devpack that the user's classes are written for.
    pub release: Version,
    pub placeholders: &'a Placeholders,
    pub placeholders_in_annotations: BTreeSet<String>,
}

impl<'a> Classes<'a> {
    pub fn parse(
        library: &'a [(String, Vec<u8>)],
        users: &'a [(String, Vec<u8>)],
        release: Version,
        placeholders: &'a Placeholders,
    ) -> Result<Self> {
        let mut classes = BTreeMap::new();
        let mut placeholders_in_annotations = BTreeSet::new();
        for (index, (name, bytes)) in library.iter().chain(users).enumerate() {
            prevalidate::check(bytes).map_err(|error| error.about(name))?;
            let mut file =
                cafebabe::parse_class(bytes).map_err(|error| Error::damaged(error).about(name))?;
            let is_users = index >= library.len();
            if !is_users {
                releases::rename_methods(&mut file, release);
            }
            let descriptors = file.methods.iter().map(|method| plain(&method.descriptor)).collect();
            let name = plain(&file.this_class);
            // A jar may contain a copy of the devpack, which ours replaces.
            if !(is_users && name.starts_with("io/neow3j/devpack/")) {
                placeholders::fill_annotations(
                    &mut file,
                    placeholders,
                    &mut placeholders_in_annotations,
                )
                .map_err(|error| {
                    error.about(format!("an annotation in {}", name.replace('/', ".")))
                })?;
                classes.entry(name.clone()).or_insert(Class { name, file, is_users, descriptors });
            }
        }
        Ok(Self { by_name: classes, release, placeholders, placeholders_in_annotations })
    }

    pub fn users(&'a self) -> impl Iterator<Item = &'a Class<'a>> {
        self.by_name.values().filter(|class| class.is_users)
    }

    pub fn get(&self, name: &str) -> Result<&Class<'a>> {
        self.by_name.get(name).ok_or_else(|| unavailable(name))
    }

    /// A class and its superclasses, nearest first.
    pub fn ancestors(&'a self, name: &str) -> Result<Vec<&'a Class<'a>>> {
        let mut all = vec![self.get(name)?];
        while let Some(base) =
            all.last().filter(|it| it.name != OBJECT).and_then(|it| it.file.super_class.as_ref())
        {
            if all.len() == MAX_ANCESTORS {
                fail!("{name} has more than {MAX_ANCESTORS} superclasses");
            }
            all.push(self.get(&plain(base))?);
        }
        Ok(all)
    }

    /// The names of a class and of everything that it extends or implements. The search stops at
    /// classes that are not loaded.
    pub fn supertypes(&self, name: &str) -> Vec<String> {
        let mut all = vec![name.to_owned()];
        let mut seen = HashSet::new();
        let mut next = 0;
        while let Some(name) = all.get(next) {
            let supers = self
                .by_name
                .get(name)
                .into_iter()
                .flat_map(|it| it.file.super_class.iter().chain(&it.file.interfaces));
            all.extend(supers.map(plain).filter(|it| seen.insert(it.clone())));
            next += 1;
        }
        all
    }

    pub fn is_subtype(&self, name: &str, of: &str) -> bool {
        of == OBJECT || self.supertypes(name).iter().any(|it| it == of)
    }

    /// The method that a call reaches on an object of this class, or else an abstract one.
    pub fn find_method(&'a self, class: &str, name: &str, descriptor: &str) -> Option<Method<'a>> {
        let supertypes = self.supertypes(class);
        let mut found: Vec<_> = supertypes
            .iter()
            .filter_map(|it| self.by_name.get(it)?.method(name, descriptor))
            .collect();
        let is_interface = |it: &Method<'a>| it.class.is(ClassAccessFlags::INTERFACE);
        let defaults: Vec<_> = found.iter().copied().filter(is_interface).collect();
        let is_overridden = |it: &Method<'a>| {
            defaults
                .iter()
                .any(|other| other != it && self.is_subtype(&other.class.name, &it.class.name))
        };
        found.sort_by_key(|it| {
            (
                is_interface(it),
                is_interface(it) && (is_overridden(it) || it.is(MethodAccessFlags::ABSTRACT)),
            )
        });
        found
            .first()
            .copied()
            .or_else(|| self.by_name.get(OBJECT)?.method(name, descriptor))
            .or_else(|| {
                let class = self.by_name.get(class).filter(|it| !it.is_users)?;
                class.method(name, &releases::widened(name, descriptor)?)
            })
    }

    pub fn method(&'a self, class: &str, name: &str, descriptor: &str) -> Result<Method<'a>> {
        self.find_method(class, name, descriptor)
            .ok_or_else(|| unavailable(&format!("{class}.{name}")))
    }

    /// Finds a field, and the class that declares it.
    pub fn field(&'a self, class: &str, name: &str) -> Result<(&'a Class<'a>, &'a FieldInfo<'a>)> {
        let supertypes = self.supertypes(class);
        let mut classes = supertypes.iter().filter_map(|it| self.by_name.get(it));
        let field = classes
            .find_map(|class| Some((class, class.file.fields.iter().find(|it| it.name == name)?)));
        field.ok_or_else(|| unavailable(&format!("{class}.{name}")))
    }

    /// An object's fields in the order of its items, with the superclass's first. neow3j leaves
    /// room for static fields too, so they are included for the kinds of class that it can compile.
    pub fn layout(&'a self, class: &str) -> Result<Vec<&'a FieldInfo<'a>>> {
        let counts_statics = !["java/lang/Enum", "java/lang/Record", THROWABLE]
            .iter()
            .any(|it| self.is_subtype(class, it));
        let fields_of = |class: &'a Class<'a>| {
            let has_room = move |field: &&FieldInfo<'_>| {
                !field.access_flags.contains(FieldAccessFlags::STATIC)
                    || (counts_statics && class.is_users)
            };
            class.file.fields.iter().filter(has_room)
        };
        Ok(self.ancestors(class)?.into_iter().rev().flat_map(fields_of).collect())
    }

    /// Whether a class's objects are single items, such as a hash, that its constructors compute.
    pub fn is_item(&'a self, class: &str) -> bool {
        let mut methods =
            self.ancestors(class).unwrap_or_default().into_iter().flat_map(Class::methods);
        methods.any(|it| {
            it.is_constructor() && !it.info.attributes.annotations("Instruction").is_empty()
        })
    }
}
