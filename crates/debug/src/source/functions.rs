//! Finds the contracts and functions of a Solidity or Vyper file by scanning its text, since most
//! artifacts include no syntax tree.

use std::{ops::Range, rc::Rc};

use super::{Mismatch, Site, SourceFile, Span};
use crate::solidity::lexer::tokens;

/// A file's contracts and functions. Each comes after the one that contains it.
pub(super) struct Outline {
    file: Rc<SourceFile>,
    parts: Vec<Part>,
    /// The tokens that start a compound statement.
    compounds: &'static [&'static str],
}

struct Part {
    name: Rc<str>,
    bytes: Range<usize>,
    is_function: bool,
    is_modifier: bool,
}

impl Outline {
    pub(super) fn of_solidity(file: &Rc<SourceFile>) -> Self {
        let mut parts: Vec<Part> = Vec::new();
        // For each open brace, the part whose body it starts.
        let mut open: Vec<Option<usize>> = Vec::new();
        let mut tokens = tokens(file.text()).peekable();
        let mut declaration = None;
        while let Some((at, token)) = tokens.next() {
            let next = tokens.peek().map_or("", |it| it.1);
            let owner = open.first().copied().flatten().map(|index| &parts[index]);
            let may_declare = declaration.is_none()
                && open.len() <= usize::from(owner.is_some_and(|it| !it.is_function));
            let mut declare = |name: &str, is_function| {
                let name =
                    owner.map_or_else(|| name.to_owned(), |it| format!("{}.{name}", it.name));
                declaration = Some(Part {
                    name: name.into(),
                    bytes: at..at,
                    is_function,
                    is_modifier: token == "modifier",
                });
            };
            match token {
                "contract" | "library" | "interface" if may_declare => declare(next, false),
                "function" | "modifier" if may_declare => {
                    declare(if next == "(" { "fallback" } else { next }, true)
                }
                "constructor" | "fallback" | "receive" if may_declare && next == "(" => {
                    declare(token, true)
                }
                ";" => declaration = None,
                "{" => {
                    open.push(declaration.is_some().then_some(parts.len()));
                    parts.extend(declaration.take());
                }
                "}" => open
                    .pop()
                    .flatten()
                    .into_iter()
                    .for_each(|index| parts[index].bytes.end = at + 1),
                _ => {}
            }
        }
        Self {
            file: file.clone(),
            parts,
            compounds: &["if", "for", "while", "do", "try", "switch", "{"],
        }
    }

    pub(super) fn of_vyper(file: &Rc<SourceFile>) -> Self {
        let mut parts = Vec::<Part>::new();
        let mut is_open = false;
        let module = stem(file);
        let mut at = 0;
        let mut is_in_text = false;
        for line in file.text().split_inclusive('\n') {
            let starts_in_text = is_in_text;
            is_in_text ^= line.matches("\"\"\"").count() % 2 == 1;
            if let Some((name, _)) = line.strip_prefix("def ").and_then(|rest| rest.split_once('('))
            {
                let name = format!("{module}.{}", name.trim()).into();
                parts.push(Part { name, bytes: at..at, is_function: true, is_modifier: false });
                is_open = true;
            } else if !starts_in_text
                && line.starts_with(|c: char| c.is_alphabetic() || matches!(c, '@' | '_'))
            {
                is_open = false;
            }
            at += line.len();
            parts.last_mut().filter(|_| is_open).into_iter().for_each(|part| part.bytes.end = at);
        }
        Self { file: file.clone(), parts, compounds: &[] }
    }

    /// The site for a range of bytes. Returns `None` if the range is a whole contract, which
    /// compilers use for code that has no better location.
    pub(super) fn site(&self, bytes: &Range<usize>) -> Result<Option<Site>, Mismatch> {
        let span = Span::of_bytes(&self.file, bytes)?;
        let before =
            &self.parts[..self.parts.partition_point(|part| part.bytes.start <= bytes.start)];
        let part = before.iter().rev().find(|part| part.bytes.contains(&bytes.start));
        let is_whole = |part: &Part| part.bytes.start == bytes.start;
        let is_module = part.is_none() && span.start.0 != span.end.0;
        let first_word = tokens(&self.file.text()[bytes.start..]).next().unwrap_or_default().1;
        let is_compound = span.start.0 != span.end.0 && self.compounds.contains(&first_word);
        if is_module
            || part.is_some_and(|it| !it.is_function && (is_whole(it) || bytes.end > it.bytes.end))
        {
            return Ok(None);
        }
        Ok(Some(Site {
            function: part.map_or_else(|| stem(&self.file).into(), |it| it.name.clone()),
            span: Some(span),
            is_statement: !is_compound && part.is_some_and(|it| it.is_function && !is_whole(it)),
            is_modifier: part.is_some_and(|it| it.is_modifier),
            is_compound,
        }))
    }
}

fn stem(file: &SourceFile) -> &str {
    file.name().split('.').next().unwrap_or_default()
}
