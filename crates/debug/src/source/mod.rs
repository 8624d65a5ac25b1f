//! Source maps: which source text each instruction was compiled from.
//!
//! solc's, Vyper's and Neo's (NEP-19) formats are all read into one [`SourceMap`].

mod functions;
mod nep19;
mod solc;
mod vyper;

use std::{cell::OnceCell, ops::Range, path::Path, rc::Rc};

pub(crate) use nep19::{Slot, Variables};

use crate::solidity::{self, Container};

/// Why a source map does not match its code or its sources.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Mismatch(String);

/// A source file, with the text that the compiler saw.
#[derive(Debug)]
pub struct SourceFile {
    /// The path at which an editor can open the file.
    pub path: String,
    text: String,
    line_starts: Vec<usize>,
    solidity: OnceCell<Vec<Container>>,
}

impl SourceFile {
    /// Offsets in a source map count the bytes of `text`.
    pub fn new(path: String, text: String) -> Rc<Self> {
        let ends = text.match_indices('\n').map(|(at, _)| at + 1);
        Rc::new(Self {
            path,
            line_starts: [0].into_iter().chain(ends).collect(),
            text,
            solidity: OnceCell::new(),
        })
    }

    /// The file's contents.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The file's declarations, read as Solidity.
    pub(crate) fn solidity(&self) -> &[Container] {
        self.solidity.get_or_init(|| solidity::parse(&self.text))
    }

    /// The file's name, without its folder.
    pub(crate) fn name(&self) -> &str {
        self.path.rsplit(['/', '\\']).next().unwrap_or_default()
    }

    /// Whether `given` is the file's path, or a suffix of that path.
    pub(crate) fn is_named(&self, given: &str) -> bool {
        let real = |path| Path::new(path).canonicalize().ok();
        Path::new(&self.path).ends_with(given.trim_start_matches("./"))
            || real(given).is_some_and(|given| Some(given) == real(&self.path))
    }

    /// The text of a line. Lines count from 1.
    pub(crate) fn line(&self, number: usize) -> Option<&str> {
        self.text[*self.line_starts.get(number.checked_sub(1)?)?..].lines().next()
    }

    /// The line and column of a byte offset, both counted from 1.
    fn position(&self, offset: usize) -> Option<(usize, usize)> {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        Some((line, self.text.get(self.line_starts[line - 1]..offset)?.chars().count() + 1))
    }
}

/// A range in a source file.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub file: Rc<SourceFile>,
    pub start: (usize, usize),
    pub end: (usize, usize),
    /// The same range in bytes. Only the EVM's compilers give that.
    pub bytes: Range<usize>,
}

impl Span {
    fn of_bytes(file: &Rc<SourceFile>, bytes: &Range<usize>) -> Result<Self, Mismatch> {
        let changed = || Mismatch(format!("{} is not as it was when it was compiled", file.path));
        let (start, end) =
            file.position(bytes.start).zip(file.position(bytes.end)).ok_or_else(changed)?;
        Ok(Self { file: file.clone(), start, end, bytes: bytes.clone() })
    }

    pub(crate) fn shares_line_with(&self, other: &Self) -> bool {
        self.start.0 == other.start.0 && Rc::ptr_eq(&self.file, &other.file)
    }
}

/// What one or more instructions were compiled from.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub function: Rc<str>,
    pub span: Option<Span>,
    /// Stepping by line stops at statements, and not at code that is attributed to a whole
    /// function.
    pub is_statement: bool,
    /// Whether the site is in a Solidity modifier, which is inlined into the function that it
    /// modifies.
    pub is_modifier: bool,
    /// Whether the site is a whole `if` or loop. Stepping ignores these, or it would return to the
    /// statement's first line after its last.
    pub is_compound: bool,
}

/// Whether a `JUMP` calls an internal function, returns from one, or stays within one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Jump {
    #[default]
    Within,
    Calls,
    Returns,
}

#[derive(Clone, Copy, Debug, Default)]
struct PcInfo {
    /// The site that stepping uses.
    site: Option<u32>,
    /// The site that the instruction was compiled from, which a profile charges.
    origin: Option<u32>,
    jump: Jump,
    /// Whether the instruction comes after the first of its site. A jump to such an instruction
    /// does not start the site's line.
    is_continuation: bool,
}

/// The source map of one contract's code, or of one script.
#[derive(Debug, Default)]
pub struct SourceMap {
    pub(crate) sites: Vec<Site>,
    /// Indexed by pc.
    by_pc: Vec<PcInfo>,
    /// On Neo, the variables of each method.
    variables: Vec<Variables>,
    pub(crate) statics: Vec<Slot>,
}

impl SourceMap {
    fn for_code(code: &[u8]) -> Self {
        Self { by_pc: vec![PcInfo::default(); code.len()], ..Self::default() }
    }

    fn add(&mut self, site: Site) -> u32 {
        self.sites.push(site);
        self.sites.len() as u32 - 1
    }

    /// The site that execution enters at this pc, if there is one.
    #[inline]
    pub(crate) fn site_at(&self, pc: usize) -> Option<u32> {
        self.by_pc.get(pc).filter(|info| !info.is_continuation)?.site
    }

    /// The site that an instruction was compiled from, if the source map has one.
    pub(crate) fn origin_at(&self, pc: usize) -> Option<u32> {
        self.by_pc.get(pc)?.origin
    }

    /// The span of [`Self::origin_at`].
    pub(crate) fn origin_span_at(&self, pc: usize) -> Option<&Span> {
        self.sites[self.origin_at(pc)? as usize].span.as_ref()
    }

    pub(crate) fn span_at(&self, pc: usize) -> Option<&Span> {
        self.sites[self.by_pc.get(pc)?.site? as usize].span.as_ref()
    }

    pub(crate) fn jump_at(&self, pc: usize) -> Jump {
        self.by_pc.get(pc).map(|info| info.jump).unwrap_or_default()
    }

    pub(crate) fn variables_at(&self, pc: usize) -> Option<&Variables> {
        self.variables.iter().find(|it| it.range.contains(&pc))
    }

    /// The spans of whole functions. Only the EVM's compilers provide them.
    pub(crate) fn function_spans(&self) -> impl Iterator<Item = &Span> {
        let is_declaration =
            |site: &&Site| !site.is_statement && !site.is_compound && site.function.contains('.');
        self.sites.iter().filter(is_declaration).filter_map(|site| site.span.as_ref())
    }

    pub(crate) fn statements(&self) -> impl Iterator<Item = &Span> {
        self.sites.iter().filter(|site| site.is_statement).filter_map(|site| site.span.as_ref())
    }
}
