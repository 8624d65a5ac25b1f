//! Types, with their names resolved.

use std::rc::Rc;

use itertools::Itertools;

use super::{
    Constant, Location, Sources, Variable,
    lexer::Cursor,
    syntax::{Shape, TypeDefinition},
};

/// The deepest nesting of mappings, or of structs in a signature.
const MAX_DEPTH: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    /// A value of one word, by its name in the ABI, such as `int24`, `bytes4` or `address`.
    Word(Rc<str>),
    /// By its container, and its index among that container's types.
    Enum(usize, usize),
    Struct(usize, usize),
    Bytes,
    String,
    /// With its length, unless that is dynamic.
    Array(Box<Type>, Option<usize>),
    Mapping(Box<Type>, Box<Type>),
    Function {
        is_external: bool,
    },
    /// Its name could not be resolved. Every type with a name takes one stack slot.
    Unknown,
}

fn elementary(name: &str) -> Option<Type> {
    let is_sized =
        |prefix| name.strip_prefix(prefix).is_some_and(|size: &str| size.parse::<u16>().is_ok());
    Some(match name {
        "string" => Type::String,
        "bytes" => Type::Bytes,
        "uint" | "int" => Type::Word(format!("{name}256").into()),
        "byte" => Type::Word("bytes1".into()),
        "bool" | "address" => Type::Word(name.into()),
        _ if ["uint", "int", "bytes"].into_iter().any(is_sized) => Type::Word(name.into()),
        _ => return None,
    })
}

impl Type {
    /// The bytes that a value of the [`Self::Word`] type with this name takes.
    pub(crate) fn size_of_word(name: &str) -> usize {
        let number =
            name.trim_start_matches(|c: char| c.is_ascii_alphabetic()).parse().unwrap_or(0);
        match name {
            "bool" => 1,
            "address" => 20,
            _ if name.starts_with("bytes") => number,
            _ => number / 8,
        }
        .clamp(1, 32)
    }

    /// How many stack slots a variable of this type takes.
    pub(crate) fn stack_size(&self, location: Location) -> usize {
        let is_slice = location == Location::Calldata
            && matches!(self, Self::Bytes | Self::String | Self::Array(_, None));
        if is_slice || *self == (Self::Function { is_external: true }) { 2 } else { 1 }
    }
}

impl Sources {
    /// The type that is written so in a container.
    pub(crate) fn resolve(&self, from: usize, text: &str) -> Type {
        self.take_type(from, &mut Cursor::new(text), 0).unwrap_or(Type::Unknown)
    }

    fn take_type(&self, from: usize, cursor: &mut Cursor<'_>, depth: usize) -> Option<Type> {
        let path = cursor.path().filter(|_| depth < MAX_DEPTH)?;
        let mut kind = match path[..] {
            ["mapping"] => {
                let mut part = |end| {
                    cursor.take();
                    let kind = self.take_type(from, cursor, depth + 1);
                    cursor.skip_until(&[end]);
                    kind.map(Box::new)
                };
                let kind = Type::Mapping(part("=>")?, part(")")?);
                cursor.take();
                kind
            }
            ["function"] => {
                let mut is_external = false;
                while !matches!(cursor.peek(), "[" | ")" | "") {
                    is_external |= cursor.peek() == "external";
                    cursor.skip();
                }
                Type::Function { is_external }
            }
            [name] if let Some(kind) = elementary(name) => kind,
            _ => self.named(from, &path).unwrap_or(Type::Unknown),
        };
        cursor.eat("payable");
        for _ in depth..MAX_DEPTH {
            if !cursor.eat("[") {
                break;
            }
            let first = cursor.at;
            cursor.skip_until(&[]);
            let length = match self.evaluate(from, cursor.text_since(first)) {
                _ if cursor.at == first => None,
                Some(Constant::Number(length)) => Some(length.try_into().ok()?),
                _ => return None,
            };
            cursor.take();
            kind = Type::Array(kind.into(), length);
        }
        Some(kind)
    }

    fn named(&self, from: usize, path: &[&str]) -> Option<Type> {
        let find = |id: usize, name: &str| {
            let (index, definition) =
                self.container(id).types.iter().find_position(|it| it.name == name)?;
            match &definition.shape {
                Shape::Struct(_) => Some(Type::Struct(id, index)),
                Shape::Enum(_) => Some(Type::Enum(id, index)),
                Shape::Value(underlying) => elementary(underlying),
            }
        };
        let contract =
            || self.contract_named(from, path.last()?).and_then(|_| elementary("address"));
        self.look_up(from, path, &find).or_else(contract)
    }

    fn definition(&self, container: usize, index: usize) -> &TypeDefinition {
        &self.container(container).types[index]
    }

    /// The members of a struct, with their types.
    pub(crate) fn members(&self, kind: &Type) -> Vec<(&Variable, Type)> {
        match *kind {
            Type::Struct(id, index)
                if let Shape::Struct(members) = &self.definition(id, index).shape =>
            {
                members.iter().map(|member| (member, self.resolve(id, &member.kind))).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The name of an enum's member.
    pub(crate) fn enum_member(&self, kind: &Type, value: usize) -> Option<&str> {
        match *kind {
            Type::Enum(id, index) if let Shape::Enum(names) = &self.definition(id, index).shape => {
                names.get(value).map(String::as_str)
            }
            _ => None,
        }
    }

    /// A type's name, much as solc writes it in a storage layout.
    pub(crate) fn label(&self, kind: &Type) -> String {
        match kind {
            Type::Word(name) => name.to_string(),
            &Type::Enum(id, index) => format!("enum {}", self.definition(id, index).name),
            &Type::Struct(id, index) => format!("struct {}", self.definition(id, index).name),
            Type::Bytes => "bytes".to_owned(),
            Type::String => "string".to_owned(),
            Type::Array(item, length) => {
                format!("{}[{}]", self.label(item), length.iter().join(""))
            }
            Type::Mapping(key, value) => {
                format!("mapping({} => {})", self.label(key), self.label(value))
            }
            Type::Function { .. } => "function".to_owned(),
            Type::Unknown => "unknown".to_owned(),
        }
    }

    /// Types as a function's selector covers them, in brackets. It is `None` if one has no encoding.
    pub(crate) fn signature(
        &self,
        kinds: impl IntoIterator<Item = Type>,
        depth: usize,
    ) -> Option<String> {
        let names =
            kinds.into_iter().map(|kind| self.abi_name(&kind, depth)).collect::<Option<Vec<_>>>();
        Some(format!("({})", names?.join(",")))
    }

    fn abi_name(&self, kind: &Type, depth: usize) -> Option<String> {
        match kind {
            Type::Enum(..) => Some("uint8".to_owned()),
            Type::Struct(..) if depth < MAX_DEPTH => {
                self.signature(self.members(kind).into_iter().map(|(_, kind)| kind), depth + 1)
            }
            Type::Array(item, length) => {
                Some(format!("{}[{}]", self.abi_name(item, depth)?, length.iter().join("")))
            }
            Type::Struct(..) | Type::Mapping(..) | Type::Unknown => None,
            _ => Some(self.label(kind)),
        }
    }
}
