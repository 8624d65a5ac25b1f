//! Prints the IR, for tests and for people. [`TranslationCache::listing`] describes the format.
//!
//! [`TranslationCache::listing`]: crate::TranslationCache::listing

use std::fmt;

use super::{
    arena::Writer,
    handlers::{NO_KIND, first_kind_of, second_kind_of},
    op::{self, LinkId, Op, OpIndex, Operand, SWITCH_BUCKETS, kind::*},
    window::Slide,
};
use crate::{
    opcode::{self, MLOAD, MSTORE},
    word,
};

/// All blocks of one translation, in the order in which they were translated.
pub(crate) struct Listing<'a> {
    writer: &'a Writer,
    /// The first op of each block.
    starts: Vec<OpIndex>,
}

impl<'a> Listing<'a> {
    pub(crate) fn new(writer: &'a Writer) -> Self {
        let mut starts = Vec::new();
        let mut is_start = true;
        for (at, kind) in runnable_ops(writer) {
            starts.extend(is_start.then_some(at));
            is_start = op::ends_block(kind);
        }
        Self { writer, starts }
    }

    fn operand(&self, operand: Operand) -> String {
        if !operand.is_constant() {
            return format!("r{}", operand.index());
        }
        let value = self.writer.constant(operand);
        if word::below(value, 1 << 16).is_some() {
            value.to_string()
        } else {
            format!("{value:#x}")
        }
    }

    /// The name of the block that a link leads to, if that has been translated.
    fn target(&self, op: OpIndex, side: usize) -> Option<String> {
        let start = self.writer.target(LinkId { op, side })?;
        Some(format!("b{}", self.starts.partition_point(|&other| other < start)))
    }

    fn instruction(&self, at: OpIndex, kind: u8) -> String {
        let op = self.writer.op(at);
        let data = || self.writer.op(OpIndex(at.0 + 1));
        let link = |side| self.target(at, side).unwrap_or_else(|| "?".to_owned());
        let mut operands: Vec<_> =
            (0..op::input_count(kind)).map(|index| self.operand(op.input(index, data))).collect();
        match kind {
            MLOAD | MSTORE if op.extra[1] > 0 => operands[0] += &format!("+{}", op.extra[1]),
            SHL_BY..=SHR_BY_LAST => operands.push(op::shift_bits(kind, op.extra[0]).to_string()),
            JUMP => operands.push(link(1)),
            IF_ZERO..=IF_DISJOINT => operands.extend([link(0), format!("else {}", link(1))]),
            SWITCH => operands.extend((0..SWITCH_BUCKETS).filter_map(|bucket| {
                let links = OpIndex(at.0 + 1 + bucket as u32 / 2);
                Some(format!("{bucket}: {}", self.target(links, bucket % 2)?))
            })),
            SLIDE_UP => {
                let slide = Slide::from_op(&op);
                operands.extend([slide.by.to_string(), format!("caller {}", slide.caller)]);
            }
            _ => {}
        }
        let text = format!("{} {}", name(kind), operands.join(", "));
        if op::has_result(kind) { format!("{} = {text}", self.operand(op.result)) } else { text }
    }
}

impl fmt::Display for Listing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, kind) in runnable_ops(self.writer) {
            if let Ok(number) = self.starts.binary_search(&at) {
                writeln!(f, "b{number}:")?;
            }
            let op = self.writer.op(at);
            let mark = if second_kind_of(op.handler.into()) == NO_KIND { ' ' } else { '+' };
            let line =
                format!("  {mark} {:<40} {}", self.instruction(at, kind), gas_note(kind, op));
            writeln!(f, "{}", line.trim_end())?;
        }
        Ok(())
    }
}

/// Each op with its kind, except those that only hold data for another.
fn runnable_ops(writer: &Writer) -> impl Iterator<Item = (OpIndex, u8)> {
    let all = (0..writer.end().0).map(OpIndex);
    all.map(|at| (at, first_kind_of(writer.op(at).handler.into())))
        .filter(|&(_, kind)| !matches!(kind, LINKS | INPUTS))
}

fn gas_note(kind: u8, op: Op) -> String {
    match (kind, op.extra[0]) {
        (_, 0) | (SWITCH | IF_ZERO..=IF_DISJOINT | SHL_BY..=SHR_BY_LAST, _) => String::new(),
        (JUMP, gas) => format!("; charges {gas}"),
        (_, gas) => format!("; deferred {gas}"),
    }
}

fn name(kind: u8) -> String {
    let name = match kind {
        MOVE => "move",
        CHECK => "check_gas",
        JUMP => "jump",
        SWITCH => "switch",
        IF_ZERO => "if_zero",
        IF_EQ => "if_eq",
        IF_LT => "if_lt",
        IF_SLT => "if_slt",
        IF_DISJOINT => "if_disjoint",
        UNDO_MUL => "undo_mul",
        SHL_BY..=SHL_BY_LAST => "shl_by",
        SHR_BY..=SHR_BY_LAST => "shr_by",
        SLIDE_UP => "slide_up",
        SLIDE_DOWN => "slide_down",
        _ => opcode::info(kind).map_or("undefined", |row| row.name),
    };
    name.to_ascii_lowercase()
}
