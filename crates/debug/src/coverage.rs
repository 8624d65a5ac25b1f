//! Line coverage: from counts of executed instructions to an LCOV file.

use std::{collections::BTreeMap, fmt::Write};

use alloy_primitives::Bytes;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{evm::position_of_code, source::SourceMap};

/// The source lines of one piece of code. Unlike a [`SourceMap`] it holds no source text, and can be
/// stored or sent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineTable {
    /// Whether the code is the EVM's, and not NeoVM's.
    pub is_evm: bool,
    /// On the EVM it has zeros in place of immutables and library addresses.
    pub code: Bytes,
    functions: Vec<Function>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Function {
    path: String,
    name: String,
    /// Each line that has a statement, with the positions of that statement's instructions.
    lines: BTreeMap<u32, Vec<u32>>,
}

impl LineTable {
    /// The table of the statements in the files that are `wanted`, by their paths. It is `None` if
    /// there are none.
    pub fn new(
        is_evm: bool,
        code: &[u8],
        map: &SourceMap,
        wanted: impl Fn(&str) -> bool,
    ) -> Option<Self> {
        let mut functions = BTreeMap::<_, BTreeMap<u32, Vec<u32>>>::new();
        for pc in 0..code.len() {
            let site = map.site_at(pc).map(|site| &map.sites[site as usize]);
            if let Some(site) = site.filter(|site| site.is_statement)
                && let Some(span) = &site.span
            {
                let lines = functions.entry((&span.file.path, &site.function)).or_default();
                lines.entry(span.start.0 as u32).or_default().push(pc as u32);
            }
        }
        let functions = functions.into_iter().filter(|((path, _), _)| wanted(path));
        let functions: Vec<_> = functions
            .map(|((path, name), lines)| Function {
                path: path.clone(),
                name: name.to_string(),
                lines,
            })
            .collect();
        (!functions.is_empty()).then(|| Self { is_evm, code: code.to_vec().into(), functions })
    }
}

/// How often each line has run, for all the code whose lines are known.
#[derive(Default)]
pub struct Coverage {
    /// Each table with the counts of its instructions, by position.
    tables: Vec<(LineTable, BTreeMap<u32, u64>)>,
}

#[derive(Default)]
struct FileCounts<'a> {
    lines: BTreeMap<u32, u64>,
    /// The first line of each function's body, by its name.
    functions: BTreeMap<&'a str, u32>,
}

impl Coverage {
    /// Adds code whose lines count from now on, even if it never runs. Code that has a table already
    /// keeps it.
    pub fn add_table(&mut self, table: LineTable) {
        if !self.has_table_for(&table.code) {
            self.tables.push((table, BTreeMap::new()));
        }
    }

    /// Whether some table has exactly this code.
    pub fn has_table_for(&self, code: &[u8]) -> bool {
        self.tables.iter().any(|(table, _)| table.code == *code)
    }

    /// Whether this code, as it is deployed, was built from that of some table.
    pub fn knows(&self, is_evm: bool, code: &[u8]) -> bool {
        self.position(is_evm, code).is_some()
    }

    fn position(&self, is_evm: bool, code: &[u8]) -> Option<usize> {
        let mut known = self
            .tables
            .iter()
            .map(|(table, _)| if table.is_evm == is_evm { &table.code[..] } else { &[] });
        if is_evm { position_of_code(known, code) } else { known.position(|own| own == code) }
    }

    /// Adds how often the instructions at some positions have run. Unknown code is ignored.
    pub fn add_counts(
        &mut self,
        is_evm: bool,
        code: &[u8],
        counts: impl IntoIterator<Item = (u32, u64)>,
    ) {
        if let Some(at) = self.position(is_evm, code) {
            counts
                .into_iter()
                .for_each(|(pc, count)| *self.tables[at].1.entry(pc).or_default() += count);
        }
    }

    /// A line's count in one piece of code is that of its most executed instruction.
    fn by_file(&self) -> BTreeMap<&str, FileCounts<'_>> {
        let mut files = BTreeMap::<_, FileCounts<'_>>::new();
        for (table, counts) in &self.tables {
            let mut lines = BTreeMap::<_, u64>::new();
            for Function { path, name, lines: own } in &table.functions {
                for (&line, positions) in own {
                    let most = positions.iter().filter_map(|pc| counts.get(pc)).max();
                    let count = lines.entry((&path[..], line)).or_default();
                    *count = most.map_or(*count, |most| *most.max(count));
                    let first =
                        files.entry(&path[..]).or_default().functions.entry(name).or_insert(line);
                    *first = line.min(*first);
                }
            }
            for ((path, line), count) in lines {
                *files.entry(path).or_default().lines.entry(line).or_default() += count;
            }
        }
        files
    }

    /// The numbers of lines that have run, and of all lines.
    pub fn totals(&self) -> (usize, usize) {
        let counts = self.by_file().into_values().flat_map(|file| file.lines.into_values());
        counts.fold((0, 0), |(hit, all), count| (hit + usize::from(count > 0), all + 1))
    }

    /// An LCOV tracefile. A function counts as often as its first line.
    pub fn to_lcov(&self) -> String {
        // A record ends at the end of its line, and a function's name at a comma.
        let field = |text: &str| text.replace(char::is_control, " ");
        let mut out = String::new();
        for (path, FileCounts { lines, functions }) in self.by_file() {
            let functions: Vec<_> = functions
                .into_iter()
                .map(|(name, line)| (line, field(name).replace(',', ";"), lines[&line]))
                .sorted()
                .collect();
            _ = writeln!(out, "TN:\nSF:{}", field(path));
            functions.iter().for_each(|(line, name, _)| _ = writeln!(out, "FN:{line},{name}"));
            functions.iter().for_each(|(_, name, count)| _ = writeln!(out, "FNDA:{count},{name}"));
            let entered = functions.iter().filter(|(.., count)| *count > 0).count();
            _ = writeln!(out, "FNF:{}\nFNH:{entered}", functions.len());
            lines.iter().for_each(|(line, count)| _ = writeln!(out, "DA:{line},{count}"));
            let hit = lines.values().filter(|&&count| count > 0).count();
            _ = writeln!(out, "LF:{}\nLH:{hit}\nend_of_record", lines.len());
        }
        out
    }
}
