//! Branch islands. A call takes 2 bytes instead of 5 if its target is within 127 bytes. So where
//! several distant calls of one routine are close together, they go by way of a jump placed among
//! them. An outlined subroutine is moved there itself.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    ops::Range,
};

use crate::back::linear::{Action, Linear, Piece, is_near};

/// Each round places islands that are too far apart to affect each other.
const ROUNDS: usize = 6;

const SHORT_REACH: usize = 128;
const LONG_BYTES: usize = 5;
const SAVED_BY_SHORT: usize = 3;

struct Island {
    saving: usize,
    /// The piece before which it goes.
    place: usize,
    callee: usize,
    /// The pieces to move, if it is not a jump.
    body: Option<Range<usize>>,
    calls: Vec<usize>,
}

/// `bodies` are the outlined subroutines, which end the script.
pub(super) fn run(code: &mut Linear, mut bodies: Vec<Range<usize>>) {
    for _ in 0..ROUNDS {
        let positions = code.positions();
        let mut islands = candidates(code, &positions, &bodies);
        islands.sort_by_key(|it| std::cmp::Reverse(it.saving));
        let mut chosen = BTreeMap::new();
        let mut served = HashSet::new();
        for island in islands {
            let position = positions[island.place];
            let around = position.saturating_sub(SHORT_REACH)..position + SHORT_REACH;
            if chosen.range(around).next().is_none()
                && island.calls.iter().all(|at| !served.contains(at))
            {
                served.extend(island.calls.iter().copied());
                chosen.insert(position, island);
            }
        }
        if chosen.is_empty() {
            return;
        }
        insert(code, chosen.into_values().collect(), &mut bodies);
    }
}

fn candidates(code: &Linear, positions: &[usize], bodies: &[Range<usize>]) -> Vec<Island> {
    let is_long = |at: usize| positions[at + 1] - positions[at] == LONG_BYTES;
    let mut calls = BTreeMap::<_, Vec<_>>::new();
    for (at, piece) in code.pieces.iter().enumerate() {
        // The budget allows each call one jump.
        if let Action::Call(callee) = piece.action
            && is_long(at)
            && !code.pieces[callee].is_detour
        {
            calls.entry(callee).or_default().push(at);
        }
    }
    let end = bodies.first().map_or(code.pieces.len(), |it| it.start);
    let around = |at: usize| {
        let index = |position: usize| positions.partition_point(|&it| it < position).min(end);
        index(positions[at].saturating_sub(SHORT_REACH))..index(positions[at] + SHORT_REACH)
    };
    let mut islands = Vec::new();
    for (&callee, calls) in &calls {
        let body = bodies.binary_search_by_key(&callee, |it| it.start).ok().map(|it| &bodies[it]);
        let size = body.map_or(LONG_BYTES, |it| positions[it.end] - positions[it.start]);
        let island_at = |place: usize| {
            let moved = |at: usize| positions[at] + if at >= place { size } else { 0 };
            let (mut calls, mut lengthened) = (Vec::new(), 0);
            for at in around(place) {
                match code.pieces[at].action.target() {
                    Some(to) if !is_long(at) => {
                        lengthened += usize::from(!is_near(moved(at), moved(to)))
                    }
                    Some(to) if to == callee && code.pieces[at].action == Action::Call(to) => {
                        calls.extend(is_near(moved(at), positions[place]).then_some(at));
                    }
                    _ => {}
                }
            }
            let cost = SAVED_BY_SHORT * lengthened + if body.is_some() { 0 } else { size };
            let saving = (SAVED_BY_SHORT * calls.len()).checked_sub(cost).filter(|&it| it > 0)?;
            Some(Island { saving, place, callee, body: body.cloned(), calls })
        };
        let mut searched = 1;
        let places = calls.iter().flat_map(|&call| {
            let around = around(call);
            around.start.max(std::mem::replace(&mut searched, around.end.max(1)))..around.end
        });
        let gaps = places.filter(|&at| !code.pieces[at - 1].action.falls_through());
        let found = gaps.filter_map(island_at);
        match body {
            Some(_) => islands.extend(found.max_by_key(|it| it.saving)),
            None => islands.extend(found),
        }
    }
    islands
}

fn insert(code: &mut Linear, islands: Vec<Island>, bodies: &mut Vec<Range<usize>>) {
    let count = code.pieces.len();
    let mut is_moved = vec![false; count];
    let mut inserted = HashMap::new();
    for Island { place, callee, body, calls, .. } in islands {
        let pieces = body.inspect(|it| is_moved[it.clone()].fill(true)).unwrap_or_else(|| {
            let jump = code.pieces.len();
            let action = Action::Goto(callee);
            code.pieces.push(Piece {
                action,
                origin: Default::default(),
                owner: None,
                is_detour: true,
            });
            calls.into_iter().for_each(|at| code.pieces[at].action = Action::Call(jump));
            jump..jump + 1
        });
        inserted.insert(place, pieces);
    }
    let order = (0..count).flat_map(|at| {
        inserted.remove(&at).unwrap_or_default().chain((!is_moved[at]).then_some(at))
    });
    let places = code.reorder(order);
    bodies.retain(|it| !is_moved[it.start]);
    bodies.iter_mut().for_each(|it| *it = places[it.start]..places[it.start] + it.len());
}
