//! Line coverage: from counts of executed instructions to an LCOV file.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fmt::Write,
    ops::RangeInclusive,
    path::Path,
    rc::Rc,
};

use alloy_primitives::{B256, Bytes, keccak256};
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

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Function {
    path: String,
    /// The hash of the file's text, which tells one revision of it from another.
    revision: B256,
    name: String,
    /// Each line that has a statement, with the positions of the instructions that show it to have run.
    lines: BTreeMap<u32, Vec<u32>>,
}

fn revision_of(text: &str) -> B256 {
    keccak256(text.trim_start_matches('\u{feff}').lines().join("\n"))
}

/// Whether an EVM instruction is a `STOP`, `POP`, `JUMP`, `JUMPDEST` or `SWAP`. solc's optimiser keeps one copy
/// of equal blocks of these, such as the ends of functions, and attributes it to just one of their lines.
fn may_be_shared(opcode: u8) -> bool {
    matches!(opcode, 0x00 | 0x50 | 0x56 | 0x5b | 0x90..=0x9f)
}

impl LineTable {
    /// Makes the paths of the files below `root` relative to it.
    pub fn relative_to(mut self, root: &Path) -> Self {
        for function in &mut self.functions {
            if let Ok(path) = Path::new(&function.path).strip_prefix(root) {
                function.path = path.display().to_string();
            }
        }
        self
    }

    /// The table of the statements in the files that are `wanted`, by their paths. It is `None` if
    /// there are none.
    pub fn new(
        is_evm: bool,
        code: &[u8],
        map: &SourceMap,
        wanted: impl Fn(&str) -> bool,
    ) -> Option<Self> {
        let mut revisions = HashMap::new();
        let mut functions = HashMap::new();
        for pc in 0..code.len() {
            let site = map.site_at(pc).map(|site| &map.sites[site as usize]);
            if let Some(site) = site.filter(|site| site.is_statement)
                && let Some(span) = &site.span
                && let path = &span.file.path
                && let Some(revision) = *revisions
                    .entry(path)
                    .or_insert_with(|| wanted(path).then(|| revision_of(span.file.text())))
            {
                // Overloads have equal names, but only the sites of one function share a name's allocation.
                let key = (path, Rc::as_ptr(&site.function));
                let function = functions.entry(key).or_insert_with(|| Function {
                    path: path.clone(),
                    revision,
                    name: site.function.to_string(),
                    lines: BTreeMap::new(),
                });
                function.lines.entry(span.start.0 as u32).or_default().push(pc as u32);
            }
        }
        let is_lines_own = |pc: &u32| !(is_evm && may_be_shared(code[*pc as usize]));
        for positions in functions.values_mut().flat_map(|function| function.lines.values_mut()) {
            if positions.iter().any(is_lines_own) {
                positions.retain(is_lines_own);
            }
        }
        let functions: Vec<_> = functions.into_values().sorted().collect();
        (!functions.is_empty()).then(|| Self { is_evm, code: code.to_vec().into(), functions })
    }
}

/// How often each line has run, for all the code whose lines are known.
#[derive(Default)]
pub struct Coverage {
    /// Each table with the counts of its instructions, by position.
    tables: Vec<(LineTable, BTreeMap<u32, u64>)>,
    /// The known revisions of each file. Only the last is reported, as their line numbers differ.
    revisions: HashMap<String, Vec<B256>>,
}

#[derive(Default)]
struct FileCounts<'a> {
    lines: BTreeMap<u32, u64>,
    /// The first and last lines of each function's body, by its name.
    bodies: BTreeMap<&'a str, BTreeSet<(u32, u32)>>,
}

impl FileCounts<'_> {
    /// Each function's first line and name, in the file's order. Bodies of one name that overlap are builds
    /// of one function. The others are overloads, which are numbered because LCOV's names must differ.
    fn functions(&self) -> Vec<(u32, String)> {
        let mut functions = Vec::new();
        for (name, bodies) in &self.bodies {
            let join = |left: RangeInclusive<u32>, right: RangeInclusive<u32>| {
                if right.start() <= left.end() {
                    Ok(*left.start()..=*left.end().max(right.end()))
                } else {
                    Err((left, right))
                }
            };
            let overloads = bodies.iter().map(|&(first, last)| first..=last).coalesce(join);
            functions.extend(overloads.zip(1..).map(|(body, number)| {
                let name = if number == 1 { name.to_string() } else { format!("{name}#{number}") };
                (*body.start(), name)
            }));
        }
        functions.sort();
        functions
    }
}

impl Coverage {
    /// Adds code whose lines count from now on, even if it never runs. Code that has a table already
    /// keeps it, and gains only other revisions of its files.
    pub fn add_table(&mut self, mut table: LineTable) {
        let known = self.tables.iter_mut().map(|(own, _)| own).find(|own| own.code == table.code);
        if let Some(known) = &known {
            let files: BTreeSet<_> =
                known.functions.iter().map(|it| (&it.path, it.revision)).collect();
            table.functions.retain(|new| {
                files.iter().any(|(path, _)| **path == new.path)
                    && !files.contains(&(&new.path, new.revision))
            });
        }
        for Function { path, revision, .. } in &table.functions {
            let revisions = self.revisions.entry(path.clone()).or_default();
            if !revisions.contains(revision) {
                revisions.push(*revision);
            }
        }
        match known {
            Some(known) => known.functions.extend(table.functions),
            None => self.tables.push((table, BTreeMap::new())),
        }
    }

    /// Where tables were made from several revisions of a file, reports the one that has the file's present
    /// text, and otherwise the one that was added last.
    pub fn choose_revisions(&mut self, read: impl Fn(&str) -> Option<String>) {
        for (path, revisions) in self.revisions.iter_mut().filter(|(_, it)| it.len() > 1) {
            let present = read(path).map(|text| revision_of(&text));
            revisions.sort_by_key(|revision| Some(*revision) == present);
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
            for Function { path, revision, name, lines: own } in &table.functions {
                if self.revisions[path].last() != Some(revision) {
                    continue;
                }
                for (&line, positions) in own {
                    let most = positions.iter().filter_map(|pc| counts.get(pc)).max();
                    let count = lines.entry((&path[..], line)).or_default();
                    *count = most.map_or(*count, |most| *most.max(count));
                }
                if let Some(body) = own.keys().copied().minmax().into_option() {
                    files
                        .entry(&path[..])
                        .or_default()
                        .bodies
                        .entry(name)
                        .or_default()
                        .insert(body);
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

    /// Each file's path, with the numbers of its lines and of its functions: those that have run, and all.
    pub fn summary(&self) -> Vec<(&str, [(usize, usize); 2])> {
        let share = |counts: Vec<u64>| (counts.iter().filter(|&&it| it > 0).count(), counts.len());
        let of_file = |(path, file): (_, FileCounts<'_>)| {
            let functions = file.functions().iter().map(|(line, _)| file.lines[line]).collect();
            (path, [share(file.lines.into_values().collect()), share(functions)])
        };
        self.by_file().into_iter().map(of_file).collect()
    }

    /// An LCOV tracefile. A function counts as often as its first line.
    pub fn to_lcov(&self) -> String {
        // A record ends at the end of its line, and a function's name at a comma.
        let field = |text: &str| text.replace(char::is_control, " ");
        let mut out = String::new();
        for (path, file) in self.by_file() {
            let lines = &file.lines;
            let functions: Vec<_> = file
                .functions()
                .into_iter()
                .map(|(line, name)| (line, field(&name).replace(',', ";"), lines[&line]))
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
