//! Source lines and the names of locals, from a portable PDB.

use std::{collections::HashMap, ops::Range, rc::Rc};

use itertools::Itertools;

use super::{Token, metadata::Metadata, table, text};
use crate::{
    error::{Error, Result, fail},
    ir::Span,
};

pub(crate) struct Pdb<'a> {
    metadata: Metadata<'a>,
    documents: Vec<Rc<str>>,
    scopes: HashMap<usize, Vec<Token>>,
}

impl<'a> Pdb<'a> {
    pub fn parse(file: &'a [u8], assembly: &[u8]) -> Result<Self> {
        if !file.starts_with(b"BSJB") {
            fail!("it is not a portable PDB");
        }
        let metadata = Metadata::parse(file)?;
        // The assembly's debug directory repeats the id.
        if !assembly.windows(16).any(|bytes| bytes == metadata.pdb_id) {
            fail!("it is from another build of the assembly");
        }
        let documents = metadata
            .rows(table::DOCUMENT)
            .map(|row| document_name(&metadata, row))
            .try_collect()?;
        let mut scopes = HashMap::<_, Vec<_>>::new();
        for row in metadata.rows(table::LOCAL_SCOPE) {
            scopes.entry(metadata.number(row, 0)?).or_default().push(row);
        }
        Ok(Self { metadata, documents, scopes })
    }

    /// A method's sequence points: IL offsets in ascending order, each with the source of the code
    /// from there on.
    pub fn spans(&self, method: usize) -> Result<Vec<(usize, Span)>> {
        let row = Token(table::METHOD_DEBUG, method);
        let mut data = self.metadata.blob(row, 1)?;
        let mut spans = Vec::<(usize, Span)>::new();
        if data.0.is_empty() {
            return Ok(spans);
        }
        let _locals = data.compressed()?;
        let mut document = match self.metadata.number(row, 0)? {
            0 => data.compressed()?,
            only => only,
        };
        let mut offset = None;
        while !data.0.is_empty() {
            let step = data.compressed()?;
            if step == 0 && offset.is_some() {
                document = data.compressed()?;
                continue;
            }
            let offset = *offset.insert(offset.unwrap_or(0) + step);
            let lines = data.compressed()?;
            let columns =
                if lines == 0 { data.compressed()? as isize } else { data.compressed_signed()? };
            // A hidden sequence point, for compiler-generated code.
            if (lines, columns) == (0, 0) {
                let near = spans.last().map(|it| Span { is_hidden: true, ..it.1.clone() });
                spans.extend(near.map(|span| (offset, span)));
                continue;
            }
            let start = match spans.last() {
                None => (data.compressed()?, data.compressed()?),
                Some((_, Span { start: (line, column), .. })) => (
                    line.saturating_add_signed(data.compressed_signed()?),
                    column.saturating_add_signed(data.compressed_signed()?),
                ),
            };
            let document = self
                .documents
                .get(document.wrapping_sub(1))
                .ok_or_else(|| Error::damaged("its PDB lacks a file"))?;
            let end = (start.0 + lines, start.1.saturating_add_signed(columns));
            spans.push((offset, Span { document: document.clone(), start, end, is_hidden: false }));
        }
        Ok(spans)
    }

    /// The name of each local and the IL offsets at which it is in scope, by the local's index.
    pub fn locals(&self, method: usize) -> Result<HashMap<usize, (&'a str, Range<usize>)>> {
        let mut locals = HashMap::new();
        for &scope in self.scopes.get(&method).into_iter().flatten() {
            let start = self.metadata.number(scope, 4)?;
            let offsets = start..start.saturating_add(self.metadata.number(scope, 5)?);
            for row in self.metadata.list(scope, 2)?.map(|row| Token(table::LOCAL_VARIABLE, row)) {
                let name = self.metadata.string(row, 2)?;
                locals.insert(self.metadata.number(row, 1)?, (name, offsets.clone()));
            }
        }
        Ok(locals)
    }
}

fn document_name(metadata: &Metadata<'_>, row: Token) -> Result<Rc<str>> {
    let mut data = metadata.blob(row, 0)?;
    let mut parts = Vec::new();
    let separator = text(data.take(1)?)?.trim_matches('\0');
    while !data.0.is_empty() {
        parts.push(text(metadata.blob_at(data.compressed()?)?.0)?);
        if parts.len() > 256 || parts[parts.len() - 1].len() > 4_096 {
            return Err(Error::damaged("a file's name is too long"));
        }
    }
    Ok(parts.join(separator).into())
}
