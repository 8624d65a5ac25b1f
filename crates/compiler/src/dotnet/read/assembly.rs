//! An assembly's types, with the rows of other tables that belong to each.

use std::{collections::HashMap, ops::Range};

use super::{
    Cursor, Pdb, Token,
    image::Image,
    metadata::Metadata,
    table::{self, *},
};
use crate::{
    Version,
    error::{Error, Result, fail},
};

/// Bits of the flags of types, fields and methods.
pub(crate) mod flags {
    pub const TYPE_VISIBILITY: usize = 7;
    pub const TYPE_INTERFACE: usize = 0x20;
    pub const TYPE_ABSTRACT: usize = 0x80;
    pub const TYPE_SEALED: usize = 0x100;
    pub const TYPE_EXPLICIT_LAYOUT: usize = 0x10;
    /// The type has no explicit static constructor, so its statics may be initialised at any time
    /// before their use.
    pub const TYPE_BEFORE_FIELD_INIT: usize = 0x10_0000;
    pub const ACCESS: usize = 7;
    pub const PUBLIC: usize = 6;
    pub const STATIC: usize = 0x10;
    pub const FIELD_READ_ONLY: usize = 0x20;
    pub const METHOD_FINAL: usize = 0x20;
    pub const METHOD_VIRTUAL: usize = 0x40;
    pub const METHOD_NEW_SLOT: usize = 0x100;
    pub const METHOD_ABSTRACT: usize = 0x400;
    pub const METHOD_SPECIAL_NAME: usize = 0x800;
    pub const IMPL_NO_INLINING: usize = 8;
    pub const IMPL_AGGRESSIVE_INLINING: usize = 0x100;
}

#[derive(Default)]
pub(crate) struct TypeDef {
    /// The name with its namespace, or for a nested type with the enclosing type and a `+`.
    pub name: String,
    pub flags: usize,
    pub base: Option<Token>,
    pub fields: Range<usize>,
    pub methods: Range<usize>,
    pub events: Range<usize>,
    pub interfaces: Vec<Token>,
    /// Explicit overrides: each overriding method, with the method that it overrides.
    pub overrides: Vec<(Token, Token)>,
    pub generic_count: usize,
    /// Whether the type has an `in` or `out` type parameter.
    pub is_variant: bool,
}

pub(crate) struct Assembly<'a> {
    pub name: &'a str,
    pub metadata: Metadata<'a>,
    pub pdb: Option<Pdb<'a>>,
    image: Image<'a>,
    /// By row, from 1.
    pub types: Vec<TypeDef>,
    pub types_by_name: HashMap<String, usize>,
    /// The rows of the attribute table, by the member that they apply to.
    pub attributes: HashMap<Token, Vec<Token>>,
    /// The property or event that each accessor belongs to.
    pub accessors: HashMap<usize, Token>,
    constants: HashMap<Token, Token>,
    data_addresses: HashMap<Token, usize>,
}

const MAX_NESTING: usize = 32;

impl<'a> Assembly<'a> {
    pub fn parse(file: &'a [u8]) -> Result<Self> {
        let image = Image::parse(file)?;
        let metadata = Metadata::parse(image.metadata)?;
        if metadata.count(ASSEMBLY) == 0 {
            fail!("it is a module, not an assembly");
        }
        let name = metadata.string(Token(ASSEMBLY, 1), 7)?;
        let types = read_types(&metadata)?;
        let mut attributes = HashMap::<_, Vec<_>>::new();
        for row in metadata.rows(ATTRIBUTE) {
            attributes.entry(metadata.token(row, 0)?).or_default().push(row);
        }
        let accessors = metadata
            .rows(SEMANTICS)
            .map(|row| Ok((metadata.number(row, 1)?, metadata.token(row, 2)?)));
        let constants = metadata.rows(CONSTANT).map(|row| Ok((metadata.token(row, 1)?, row)));
        let addresses = metadata
            .rows(FIELD_RVA)
            .map(|row| Ok((metadata.token(row, 1)?, metadata.number(row, 0)?)));
        Ok(Self {
            types_by_name: types
                .iter()
                .enumerate()
                .skip(1)
                .map(|(row, it)| (it.name.clone(), row))
                .collect(),
            accessors: accessors.collect::<Result<_>>()?,
            constants: constants.collect::<Result<_>>()?,
            data_addresses: addresses.collect::<Result<_>>()?,
            pdb: None,
            name,
            metadata,
            image,
            types,
            attributes,
        })
    }

    /// The row of the type that declares a field or a method.
    pub fn owner(&self, member: Token) -> Result<usize> {
        let members =
            |it: &TypeDef| if member.0 == FIELD { it.fields.clone() } else { it.methods.clone() };
        let row = self.types.partition_point(|it| members(it).end <= member.1);
        let is_found = self.types.get(row).is_some_and(|it| members(it).contains(&member.1));
        is_found.then_some(row).ok_or_else(|| Error::damaged("a member belongs to no type"))
    }

    /// A referenced type's name, and that of its assembly.
    pub fn reference(&self, mut token: Token) -> Result<(String, &'a str)> {
        let mut inner = String::new();
        for _ in 0..MAX_NESTING {
            let scope = self.metadata.token(token, 0)?;
            let name = qualified(&self.metadata, token)? + &inner;
            match scope.0 {
                TYPE_REF => (token, inner) = (scope, format!("+{name}")),
                ASSEMBLY_REF => return Ok((name, self.metadata.string(scope, 6)?)),
                _ => return Ok((name, self.name)),
            }
        }
        Err(Error::damaged("types nest without end"))
    }

    /// The version of the assembly of this name that this one was built against.
    pub fn referenced_version(&self, name: &str) -> Option<Version> {
        let mut rows = self.metadata.rows(ASSEMBLY_REF);
        let row = rows.find(|&row| self.metadata.string(row, 6).is_ok_and(|it| it == name))?;
        let part = |column| self.metadata.number(row, column).ok()?.try_into().ok();
        Some(Version::new(part(0)?, part(1)?, part(2)?))
    }

    /// A method's header and code, if it has any.
    pub fn body(&self, method: usize) -> Result<Option<Cursor<'a>>> {
        let address = self.metadata.number(Token(METHOD, method), 0)?;
        (address != 0).then(|| self.image.at(address)).transpose()
    }

    /// The bytes of a `const` field's value.
    pub fn constant(&self, field: Token) -> Result<Option<Cursor<'a>>> {
        self.constants.get(&field).map(|&row| self.metadata.blob(row, 2)).transpose()
    }

    /// The data that an array's initializer is copied from, and whatever follows it.
    pub fn data(&self, field: Token) -> Result<Cursor<'a>> {
        self.image.at(self.data_addresses.get(&field).copied().unwrap_or_default())
    }

    pub fn parameter_name(&self, method: usize, index: usize) -> Result<Option<&'a str>> {
        for row in self.metadata.list(Token(METHOD, method), 5)?.map(|row| Token(table::PARAM, row))
        {
            if self.metadata.number(row, 1)? == index + 1 {
                return self.metadata.string(row, 2).map(Some);
            }
        }
        Ok(None)
    }
}

fn qualified(metadata: &Metadata<'_>, row: Token) -> Result<String> {
    let (name, namespace) = (metadata.string(row, 1)?, metadata.string(row, 2)?);
    Ok(if namespace.is_empty() { name.into() } else { format!("{namespace}.{name}") })
}

fn read_types(metadata: &Metadata<'_>) -> Result<Vec<TypeDef>> {
    let nesting = metadata
        .rows(NESTED_CLASS)
        .map(|row| Ok((metadata.number(row, 0)?, metadata.token(row, 1)?)));
    let outers: HashMap<_, _> = nesting.collect::<Result<_>>()?;
    let mut types = vec![TypeDef::default()];
    for row in metadata.rows(TYPE_DEF) {
        let mut name = qualified(metadata, row)?;
        for outer in
            std::iter::successors(outers.get(&row.1), |it| outers.get(&it.1)).take(MAX_NESTING)
        {
            name = format!("{}+{name}", qualified(metadata, *outer)?);
        }
        let flags = metadata.number(row, 0)?;
        let base = Some(metadata.token(row, 3)?).filter(|base| base.1 != 0);
        let (fields, methods) = (metadata.list(row, 4)?, metadata.list(row, 5)?);
        types.push(TypeDef { name, flags, base, fields, methods, ..TypeDef::default() });
    }
    fn at(types: &mut [TypeDef], row: usize) -> Result<&mut TypeDef> {
        types.get_mut(row).ok_or_else(|| Error::damaged("it refers to a type that it lacks"))
    }
    for row in metadata.rows(INTERFACE_IMPL) {
        at(&mut types, metadata.number(row, 0)?)?.interfaces.push(metadata.token(row, 1)?);
    }
    for row in metadata.rows(METHOD_IMPL) {
        at(&mut types, metadata.number(row, 0)?)?
            .overrides
            .push((metadata.token(row, 1)?, metadata.token(row, 2)?));
    }
    for row in metadata.rows(EVENT_MAP) {
        at(&mut types, metadata.number(row, 0)?)?.events = metadata.list(row, 1)?;
    }
    for row in metadata.rows(GENERIC_PARAM) {
        if let Token(TYPE_DEF, owner) = metadata.token(row, 2)? {
            let owner = at(&mut types, owner)?;
            owner.generic_count += 1;
            owner.is_variant |= metadata.number(row, 1)? & 3 != 0;
        }
    }
    Ok(types)
}
