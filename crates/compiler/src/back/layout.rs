//! Simplifies a routine's chunks, and orders them so that few jumps are needed.

use std::collections::HashMap;

use pila_neo_format::n3;

use super::{
    code::{Chunk, Code, Instr, Label, Leave},
    peephole,
};
use crate::ir::{Site, postorder};

/// With `sites`, identical chunks from one source line are emitted only once.
pub(super) fn arrange(code: &mut Code, sites: Option<&[Site]>) {
    for _ in 0..2 {
        skip_empty(&mut code.chunks);
        order(&mut code.chunks);
        join(&mut code.chunks);
        code.chunks.iter_mut().for_each(|chunk| peephole::run(chunk, code.dialect));
        if let Some(sites) = sites {
            share(&mut code.chunks, sites);
        }
    }
    skip_empty(&mut code.chunks);
    order(&mut code.chunks);
    rotate_loops(&mut code.chunks);
}

fn relabel(chunks: &mut [Chunk], labels: &[Label]) {
    chunks.iter_mut().flat_map(Chunk::labels_mut).for_each(|label| *label = labels[*label]);
}

fn skip_empty(chunks: &mut [Chunk]) {
    let mut labels: Vec<_> = (0..chunks.len()).collect();
    let end_of = |labels: &[Label], mut label: Label| {
        while labels[label] != label {
            label = labels[label];
        }
        label
    };
    for (label, chunk) in chunks.iter().enumerate().skip(1).rev() {
        if let (Leave::Goto(next), true) = (chunk.leave, chunk.instrs.is_empty()) {
            labels[label] = end_of(&labels, next);
        }
    }
    let labels: Vec<_> = (0..chunks.len()).map(|label| end_of(&labels, label)).collect();
    relabel(chunks, &labels);
    // A jump to a bare return is longer than the return.
    for label in 0..chunks.len() {
        if let Leave::Goto(next) = chunks[label].leave
            && let [(Instr::Op(n3::RET), origin)] = chunks[next].instrs[..]
        {
            chunks[label].instrs.push((Instr::Op(n3::RET), origin));
            chunks[label].leave = Leave::Stop;
        }
    }
}

fn permute(chunks: &mut Vec<Chunk>, order: &[Label]) {
    let mut labels = vec![0; chunks.len()];
    order.iter().enumerate().for_each(|(new, &old)| labels[old] = new);
    let mut old: Vec<_> = std::mem::take(chunks).into_iter().map(Some).collect();
    chunks.extend(order.iter().filter_map(|&label| old[label].take()));
    relabel(chunks, &labels);
}

/// Reverse postorder, in which the successor that is entered last comes right after its chunk.
fn order(chunks: &mut Vec<Chunk>) {
    let successors = |label: Label| {
        let mut next = chunks[label].labels();
        let stays_in_loop =
            |it: Label| chunks[it].weight >= chunks[label].weight && chunks[it].weight > 1;
        if let Leave::If(..) = chunks[label].leave {
            next.sort_by_key(|&it| {
                (fails_assertion(&chunks[it]), stays_in_loop(it), chunks[it].leave == Leave::Stop)
            });
        }
        next
    };
    let mut order = postorder([0], successors);
    order.reverse();
    permute(chunks, &order);
}

/// Such a chunk is placed right after its branch, since the two may be joined again.
fn fails_assertion(chunk: &Chunk) -> bool {
    chunk.leave == Leave::Stop
        && matches!(chunk.instrs.last(), Some((Instr::Op(n3::ASSERT | n3::ASSERTMSG), _)))
}

fn join(chunks: &mut [Chunk]) {
    let mut entries = vec![0; chunks.len()];
    chunks.iter().flat_map(Chunk::labels).chain([0]).for_each(|label| entries[label] += 1);
    for label in 0..chunks.len() {
        while let Leave::Goto(next) = chunks[label].leave
            && entries[next] == 1
            && next != label
        {
            let instrs = std::mem::take(&mut chunks[next].instrs);
            let origin = chunks[next].leave_origin;
            let leave = std::mem::replace(&mut chunks[next].leave, Leave::Stop);
            let chunk = &mut chunks[label];
            chunk.instrs.extend(instrs);
            (chunk.leave, chunk.leave_origin) = (leave, origin);
        }
    }
}

fn share(chunks: &mut [Chunk], sites: &[Site]) {
    let mut firsts = HashMap::new();
    let same_as = |(label, chunk): (Label, &Chunk)| {
        let text: Vec<_> =
            chunk.instrs.iter().map(|it| (it.0.clone(), sites[it.1.0].line())).collect();
        let test = matches!(chunk.leave, Leave::If(..)).then(|| sites[chunk.leave_origin.0].line());
        if label == 0 { 0 } else { *firsts.entry((text, chunk.leave, test)).or_insert(label) }
    };
    let labels: Vec<_> = chunks.iter().enumerate().map(same_as).collect();
    relabel(chunks, &labels);
}

/// Moves a loop's test from its top to its bottom, which saves a jump in every iteration.
fn rotate_loops(chunks: &mut Vec<Chunk>) {
    let mut places: Vec<_> = (0..chunks.len()).map(|label| (label, false)).collect();
    for (last, chunk) in chunks.iter().enumerate() {
        let next = match (chunk.leave, chunks[last.saturating_sub(1)].leave) {
            (Leave::Goto(next), _) => Some(next),
            (_, Leave::If(_, [next, no] | [no, next])) if no == last && fails_assertion(chunk) => {
                Some(next)
            }
            _ => None,
        };
        if let Some(first) = next
            && let Leave::If(_, ways) = chunks[first].leave
            && first < last
            && ways.contains(&(first + 1))
            && ways.contains(&(last + 1))
        {
            places[first] = (last, true);
        }
    }
    let mut order: Vec<_> = (0..chunks.len()).collect();
    order.sort_by_key(|&label| places[label]);
    permute(chunks, &order);
}
