//! Two profiles of one run under different forks, side by side.

use std::{cmp::Reverse, collections::BTreeMap, fmt};

use itertools::Itertools;
use serde::Serialize;

use super::{Part, Profile};
use crate::text::{printable, shortened};

const NAME_WIDTH: usize = 60;

/// One run under two forks.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    /// The forks' names. All other pairs are in this order.
    pub forks: [String; 2],
    /// Whether the run ended differently, or returned something else.
    pub outcome_differs: bool,
    /// How each run ended with the gas that it was given.
    pub outcomes: [String; 2],
    /// The run failed, but succeeds with more gas. Its profile and its figures are then of that success.
    pub needs_more_gas: [bool; 2],
    /// By function. This list and the next two are sorted by the size of the change, largest first.
    pub functions: Vec<PartPair>,
    /// By source line.
    pub lines: Vec<PartPair>,
    /// By opcode.
    pub opcodes: Vec<PartPair>,
    /// Each run's own profile.
    pub profiles: [Profile; 2],
}

/// A function, a line or an opcode under both forks. Where it did not run, its figures are zero.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PartPair {
    /// As in [`Part::name`].
    pub name: String,
    /// The gas of this part's own instructions, without state gas.
    pub gas: [u64; 2],
    /// Their state gas.
    pub state_gas: [i64; 2],
    /// The second fork's gas and state gas, less the first's.
    pub change: i64,
    /// For a line, its source text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

/// A line of a table.
#[derive(Default)]
struct Row {
    name: String,
    gas: [i64; 2],
    state_gas: [i64; 2],
    source: String,
}

impl Row {
    fn add(&mut self, pair: &PartPair) {
        for side in 0..2 {
            self.gas[side] = self.gas[side].saturating_add_unsigned(pair.gas[side]);
            self.state_gas[side] += pair.state_gas[side];
        }
    }

    fn total(&self, side: usize) -> i64 {
        self.gas[side].saturating_add(self.state_gas[side])
    }
}

fn paired(lists: [&[Part]; 2]) -> Vec<PartPair> {
    let mut pairs = BTreeMap::<_, PartPair>::new();
    for (side, sign) in [(0, -1), (1, 1)] {
        for part in lists[side] {
            let pair = pairs.entry((&part.name, &part.source)).or_insert_with(|| PartPair {
                name: part.name.clone(),
                source: part.source.clone(),
                ..PartPair::default()
            });
            pair.gas[side] = part.gas;
            pair.state_gas[side] = part.state_gas;
            pair.change = pair.change.saturating_add(part.total().saturating_mul(sign));
        }
    }
    let rank = |pair: &PartPair| Reverse((pair.change.unsigned_abs(), pair.gas[1]));
    pairs.into_values().sorted_by_key(rank).collect()
}

impl Comparison {
    /// `profiles` are those of the run under each of the `forks`. For a run that failed, `with_ample_gas`
    /// may have the profile of its success with a higher gas limit.
    pub fn new(
        forks: [&str; 2],
        mut profiles: [Profile; 2],
        with_ample_gas: [Option<Profile>; 2],
    ) -> Self {
        let outcomes = profiles.each_ref().map(|profile| profile.outcome.clone());
        let needs_more_gas = with_ample_gas.each_ref().map(Option::is_some);
        for (profile, success) in profiles.iter_mut().zip(with_ample_gas) {
            if let Some(success) = success {
                *profile = success;
            }
        }
        let [first, second] = &profiles;
        Self {
            forks: forks.map(printable),
            outcome_differs: outcomes[0] != outcomes[1],
            outcomes,
            needs_more_gas,
            functions: paired([&first.functions, &second.functions]),
            lines: paired([&first.lines, &second.lines]),
            opcodes: paired([&first.opcodes, &second.opcodes]),
            profiles,
        }
    }

    /// Whether either run ended in a revert, a halt or a fault.
    pub fn has_failed(&self) -> bool {
        self.needs_more_gas.contains(&true)
            || self.profiles.iter().any(|profile| profile.has_failed)
    }

    /// The comparison as text tables of at most `rows` rows each.
    pub fn table(&self, rows: usize) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            if self.outcome_differs {
                writeln!(f, "{:<9} differs", "Outcome")?;
                for (side, fork) in self.forks.iter().enumerate() {
                    writeln!(f, "{:<9} {fork}: {}", "", self.outcomes[side])?;
                    if self.needs_more_gas[side] {
                        let outcome = &self.profiles[side].outcome;
                        writeln!(f, "{:<9} {fork} with more gas, as shown below: {outcome}", "")?;
                    }
                }
            } else {
                writeln!(f, "{:<9} {}, under both", "Outcome", self.profiles[0].outcome)?;
            }
            self.write_rows(f, "Total", &self.totals())?;
            let has_lines = self.lines.iter().any(|it| it.source.is_some());
            let tables = [
                ("Function", &self.functions[..]),
                ("Line", if has_lines { &self.lines } else { &[] }),
                ("Opcode", &self.opcodes),
            ];
            tables
                .into_iter()
                .filter(|(_, pairs)| !pairs.is_empty())
                .try_for_each(|(title, pairs)| self.write_rows(f, title, &first_rows(pairs, rows)))
        })
    }

    /// The whole run, and then its parts.
    fn totals(&self) -> Vec<Row> {
        let row = |name: &str, gas: &dyn Fn(&Profile) -> [i64; 2]| {
            let [first, second] = self.profiles.each_ref().map(gas);
            let (gas, state_gas) = ([first[0], second[0]], [first[1], second[1]]);
            Row { name: name.to_owned(), gas, state_gas, source: String::new() }
        };
        let state = |it: &Profile| it.state_gas.unwrap_or(0) as i64;
        let mut rows = vec![
            row("charged", &|it| [(-state(it)).saturating_add_unsigned(it.gas_used), state(it)]),
            row("instructions", &|it| {
                [0_i64.saturating_add_unsigned(it.execution()), it.state_gas_of_steps()]
            }),
        ];
        let others = self.profiles.iter().flat_map(|it| &it.other);
        rows.extend(others.map(|other| other.name).unique().map(|name| {
            row(name, &|profile| {
                let gas = profile.other.iter().find(|it| it.name == name).map_or(0, |it| it.gas);
                if name == super::STATE_BEFORE_FIRST_STEP { [0, gas] } else { [gas, 0] }
            })
        }));
        rows
    }

    fn write_rows(&self, f: &mut fmt::Formatter<'_>, title: &str, rows: &[Row]) -> fmt::Result {
        let vm = self.profiles[0].vm;
        let longest = rows.iter().map(|row| row.name.chars().count()).max().unwrap_or(0);
        let width = longest.clamp(title.len(), NAME_WIDTH);
        let mut line = |name: &str, cells: Vec<String>, source: &str| {
            let cells = cells.iter().map(|cell| format!(" {cell:>12}")).join("");
            let name = shortened(name, width);
            writeln!(f, "{}", format!("{name:<width$}{cells}  {source}").trim_end())
        };
        // Each fork has a column for its gas, and one for its state gas if it has that.
        let columns = |gas: &dyn Fn(usize) -> String, state: &dyn Fn(usize) -> String| {
            let of_side = |side: usize| {
                [gas(side)].into_iter().chain(self.profiles[side].state_gas.map(|_| state(side)))
            };
            (0..2).flat_map(of_side).collect::<Vec<_>>()
        };
        line("", Vec::new(), "")?;
        let mut heading = columns(&|side| self.forks[side].clone(), &|_| "+ state gas".to_owned());
        heading.push("change".to_owned());
        line(title, heading, "")?;
        for row in rows {
            let mut cells =
                columns(&|side| vm.signed(row.gas[side]), &|side| vm.signed(row.state_gas[side]));
            let change = row.total(1).saturating_sub(row.total(0));
            cells.push(format!("{}{}", if change > 0 { "+" } else { "" }, vm.signed(change)));
            line(&row.name, cells, &row.source)?;
        }
        Ok(())
    }
}

/// A row for each of the first `count` pairs, and one for all the others.
fn first_rows(pairs: &[PartPair], count: usize) -> Vec<Row> {
    let (shown, rest) = pairs.split_at(pairs.len().min(count));
    let sum = |name: String, source: String, pairs: &[PartPair]| {
        let mut row = Row { name, source, ..Row::default() };
        pairs.iter().for_each(|pair| row.add(pair));
        row
    };
    let single = |pair: &PartPair| {
        let source = shortened(pair.source.as_deref().unwrap_or_default(), NAME_WIDTH);
        sum(pair.name.clone(), source, std::slice::from_ref(pair))
    };
    let rest = (!rest.is_empty()).then(|| sum(format!("{} more", rest.len()), String::new(), rest));
    shown.iter().map(single).chain(rest).collect()
}
