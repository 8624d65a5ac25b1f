//! A profile as a flame graph in SVG. It has no script: a box's title is its tooltip.

use std::{fmt::Write, hash::BuildHasher};

use foldhash::fast::FixedState;

use super::Profile;
use crate::text::shortened;

const WIDTH: f64 = 1_200.0;
const MARGIN: f64 = 12.0;
const ROW: usize = 22;
const HEADING: usize = 40;
const LETTER: f64 = 7.3;
/// A narrower box could not be seen.
const NARROWEST: f64 = 0.2;

struct Bar<'a> {
    name: &'a str,
    row: usize,
    /// The bar's offset from the left. Offset and length are in gas.
    start: u64,
    gas: u64,
    is_function: bool,
}

fn escaped(text: &str) -> String {
    let text = text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

impl Profile {
    /// Callers are above what they call. A box is as wide as its gas, before any refund.
    pub fn flame_graph(&self) -> String {
        let bars = self.bars();
        let total = bars[0].gas.max(1) as f64;
        let scale = (WIDTH - 2.0 * MARGIN) / total;
        let shown = || bars.iter().filter(|it| it.gas as f64 * scale >= NARROWEST);
        let height =
            HEADING + ROW * (shown().map(|it| it.row).max().unwrap_or(0) + 1) + MARGIN as usize;
        let refund = self.other.iter().find(|it| it.gas < 0);
        let refund = refund
            .map(|it| format!(", after a refund of {}", self.vm.amount(it.gas.unsigned_abs())));
        let unit = self.vm.unit();
        let used = self.vm.amount(self.gas_used);
        let mut svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" viewBox=\"0 0 {WIDTH} {height}\" \
             font-family=\"monospace\" font-size=\"12\">\n<rect width=\"100%\" height=\"100%\" fill=\"#fffdf8\"/>\n\
             <text x=\"{MARGIN}\" y=\"25\" font-size=\"15\">{used} {unit}{}</text>\n",
            refund.unwrap_or_default()
        );
        for bar in shown() {
            let x = MARGIN + bar.start as f64 * scale;
            let y = HEADING + ROW * bar.row;
            let width = bar.gas as f64 * scale;
            let hue = 10 + FixedState::default().hash_one(bar.name) % 42;
            let fill =
                if bar.is_function { format!("hsl({hue},88%,70%)") } else { "#d9dde3".to_owned() };
            let amount = self.vm.amount(bar.gas);
            let share = 100.0 * bar.gas as f64 / total;
            let room = ((width - 8.0) / LETTER) as usize;
            let whole = format!("{} {amount}", bar.name);
            let label = match room {
                ..3 => String::new(),
                _ if whole.chars().count() <= room => whole,
                _ => shortened(bar.name, room),
            };
            writeln!(
                svg,
                "<g><title>{}: {amount} {unit}, {share:.1}%</title><rect x=\"{x:.1}\" y=\"{y}\" width=\"{width:.1}\" height=\"{}\" rx=\"2\" \
                 fill=\"{fill}\" stroke=\"#fffdf8\"/><text x=\"{:.1}\" y=\"{}\">{}</text></g>",
                escaped(bar.name), ROW - 1, x + 4.0, y + 15, escaped(&label)
            )
            .expect("a String takes any text");
        }
        svg + "</svg>\n"
    }

    /// The bars to draw. The first one is the whole run.
    fn bars(&self) -> Vec<Bar<'_>> {
        let others = self.other.iter().map(|it| (it.name, it.gas));
        let charges = others.chain([("state", self.state_gas_of_steps())]);
        let charges = charges.filter(|it| it.1 > 0).map(|(name, gas)| (name, gas.unsigned_abs()));
        let total = self.execution() + charges.clone().map(|it| it.1).sum::<u64>();
        let mut bars = vec![Bar { name: "all", row: 0, start: 0, gas: total, is_function: false }];
        // For each node, where its next callee starts.
        let mut free = vec![0; self.stacks.len()];
        for (index, node) in self.stacks.iter().enumerate().skip(1) {
            let row = bars[node.parent].row + 1;
            let start = free[node.parent];
            (free[node.parent], free[index]) = (start + node.gas_with_calls, start);
            bars.push(Bar {
                name: &node.name,
                row,
                start,
                gas: node.gas_with_calls,
                is_function: true,
            });
        }
        let mut start = self.execution();
        for (name, gas) in charges {
            bars.push(Bar { name, row: 1, start, gas, is_function: false });
            start += gas;
        }
        bars
    }
}
