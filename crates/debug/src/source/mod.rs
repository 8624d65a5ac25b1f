//! Which source text each instruction comes from.

mod functions;
mod nep19;
mod solc;
mod vyper;

use std::{ops::Range, path::Path, rc::Rc};

pub(crate) use nep19::{Slot, Variables};

/// Why a source map is set aside.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Mismatch(String);

/// A source file, with the text that the compiler saw.
#[derive(Debug)]
pub struct SourceFile {
    /// Where an editor finds it.
    pub path: String,
    text: String,
    line_starts: Vec<usize>,
}

impl SourceFile {
    /// Offsets in a source map count the bytes of `text`.
    pub fn new(path: String, text: String) -> Rc<Self> {
        let ends = text.match_indices('\n').map(|(at, _)| at + 1);
        Rc::new(Self { path, line_starts: [0].into_iter().chain(ends).collect(), text })
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// Without its folder.
    pub(crate) fn name(&self) -> &str {
        self.path.rsplit(['/', '\\']).next().unwrap_or_default()
    }

    /// Whether `given` is its path, or an end of that.
    pub(crate) fn is_named(&self, given: &str) -> bool {
        let real = |path| Path::new(path).canonicalize().ok();
        Path::new(&self.path).ends_with(given.trim_start_matches("./"))
            || real(given).is_some_and(|given| Some(given) == real(&self.path))
    }

    /// The first is number 1.
    pub(crate) fn line(&self, number: usize) -> Option<&str> {
        self.text[*self.line_starts.get(number.checked_sub(1)?)?..].lines().next()
    }

    /// A line and a column, both from 1.
    fn position(&self, offset: usize) -> Option<(usize, usize)> {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        Some((line, self.text.get(self.line_starts[line - 1]..offset)?.chars().count() + 1))
    }
}

/// A stretch of a source file.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub file: Rc<SourceFile>,
    pub start: (usize, usize),
    pub end: (usize, usize),
}

impl Span {
    fn of_bytes(file: &Rc<SourceFile>, bytes: &Range<usize>) -> Result<Self, Mismatch> {
        let changed = || Mismatch(format!("{} is not as it was when it was compiled", file.path));
        let (start, end) =
            file.position(bytes.start).zip(file.position(bytes.end)).ok_or_else(changed)?;
        Ok(Self { file: file.clone(), start, end })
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
    /// A step by line stops at a statement, and not at what a compiler lays to a whole function.
    pub is_statement: bool,
    /// It runs within the function that it modifies.
    pub is_modifier: bool,
    /// It is all of an `if` or a loop. Stepping passes over it, as it would bring a run back to its
    /// first line after its last.
    pub is_compound: bool,
}

/// What a `JUMP` does to the functions of the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Jump {
    #[default]
    Within,
    Calls,
    Returns,
}

#[derive(Clone, Copy, Debug, Default)]
struct Mark {
    /// The site that stepping goes by.
    site: Option<u32>,
    /// The site that the instruction was compiled from, which a profile charges.
    origin: Option<u32>,
    jump: Jump,
    /// It only follows the start of its site, and a jump to it is no sign that the site runs.
    is_sequel: bool,
}

/// The sources of one piece of code.
#[derive(Debug, Default)]
pub struct SourceMap {
    pub(crate) sites: Vec<Site>,
    /// By pc.
    marks: Vec<Mark>,
    /// On Neo, by method.
    variables: Vec<Variables>,
    pub(crate) statics: Vec<Slot>,
}

impl SourceMap {
    fn for_code(code: &[u8]) -> Self {
        Self { marks: vec![Mark::default(); code.len()], ..Self::default() }
    }

    fn add(&mut self, site: Site) -> u32 {
        self.sites.push(site);
        self.sites.len() as u32 - 1
    }

    /// The site that a run is known to be in when it comes here.
    #[inline]
    pub(crate) fn site_at(&self, pc: usize) -> Option<u32> {
        self.marks.get(pc).filter(|mark| !mark.is_sequel)?.site
    }

    /// The site that an instruction was compiled from, if the compiler tells.
    pub(crate) fn origin_at(&self, pc: usize) -> Option<u32> {
        self.marks.get(pc)?.origin
    }

    pub(crate) fn span_at(&self, pc: usize) -> Option<&Span> {
        self.sites[self.marks.get(pc)?.site? as usize].span.as_ref()
    }

    pub(crate) fn jump_at(&self, pc: usize) -> Jump {
        self.marks.get(pc).map(|mark| mark.jump).unwrap_or_default()
    }

    pub(crate) fn variables_at(&self, pc: usize) -> Option<&Variables> {
        self.variables.iter().find(|it| it.range.contains(&pc))
    }

    /// Whole functions, as the EVM's compilers give them.
    pub(crate) fn headings(&self) -> impl Iterator<Item = &Span> {
        let is_heading =
            |site: &&Site| !site.is_statement && !site.is_compound && site.function.contains('.');
        self.sites.iter().filter(is_heading).filter_map(|site| site.span.as_ref())
    }

    pub(crate) fn statements(&self) -> impl Iterator<Item = &Span> {
        self.sites.iter().filter(|site| site.is_statement).filter_map(|site| site.span.as_ref())
    }
}
