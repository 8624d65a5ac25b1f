//! A field-sensitive, inclusion-based (Andersen's) points-to solver.

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};

use crate::error::{Result, fail};

/// The solver is cubic at worst. The largest contracts take a small fraction of this many steps.
const MAX_STEPS: usize = 30_000_000;

/// A value, a static field, or a part of an object.
pub(super) type Node = usize;

/// What a node can hold.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Source {
    /// An Array, Struct or Map that one instruction makes, named by that instruction's result.
    Object(Node),
    /// An item from outside the contract, named by the node where it enters.
    Foreign(Node),
    ItemMark(usize),
    BytesMark(usize),
}

/// A part of an object.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Part {
    /// What is stored at this constant index.
    At(i128),
    /// What is stored at an index that is not a constant.
    Anywhere,
    /// All that the object holds, but for a map's keys.
    Values,
    Keys,
}

/// A constraint on a node, which is applied to each source that the node holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Rule {
    /// The source flows to the given node too.
    Copy(Node),
    /// As `Copy`, for marks on bytes alone.
    CopyBytes(Node),
    /// As `Copy`, for the sources that pass the filter with this index.
    CopyIf(usize, Node),
    /// The given node gets what this part of the source holds.
    Load(Part, Node),
    /// This part of the source gets what the given node holds.
    Store(Part, Node),
}

#[derive(Default)]
pub(super) struct Solver {
    rules: Vec<Vec<Rule>>,
    sources: Vec<Vec<Source>>,
    known_rules: HashSet<(Node, Rule)>,
    known_sources: HashSet<(Node, Source)>,
    parts: HashMap<(Source, Part), Node>,
    pending: Vec<(Source, Rule)>,
    /// The last field of each object, if that is a constant, as a tag is.
    tags: HashMap<Source, i32>,
    /// Some tags, and whether an object must have one of them or none.
    tag_filters: Vec<(Rc<[i32]>, bool)>,
}

impl Solver {
    pub fn node_count(&self) -> usize {
        self.rules.len()
    }

    /// The first of `count` new nodes in a row.
    pub fn new_nodes(&mut self, count: usize) -> Node {
        let first = self.node_count();
        self.rules.resize_with(first + count, Vec::new);
        self.sources.resize_with(first + count, Vec::new);
        first
    }

    pub fn sources(&self, node: Node) -> &[Source] {
        &self.sources[node]
    }

    pub fn add_source(&mut self, node: Node, source: Source) {
        if self.known_sources.insert((node, source)) {
            self.sources[node].push(source);
            self.pending.extend(self.rules[node].iter().map(|&rule| (source, rule)));
        }
    }

    pub fn add_rule(&mut self, node: Node, rule: Rule) {
        if self.known_rules.insert((node, rule)) {
            self.rules[node].push(rule);
            self.pending.extend(self.sources[node].iter().map(|&source| (source, rule)));
        }
    }

    pub fn set_tag(&mut self, object: Source, tag: i32) {
        self.tags.insert(object, tag);
    }

    /// A rule that copies all marks, and those objects for which having one of `tags` equals
    /// `expected`.
    pub fn copy_by_tag(&mut self, tags: Rc<[i32]>, expected: bool, to: Node) -> Rule {
        self.tag_filters.push((tags, expected));
        Rule::CopyIf(self.tag_filters.len() - 1, to)
    }

    pub fn solve(&mut self) -> Result<()> {
        for _ in 0..MAX_STEPS {
            let Some((source, rule)) = self.pending.pop() else { return Ok(()) };
            self.apply(source, rule);
        }
        fail!("too many objects pass through too many methods to be checked; split the contract")
    }

    fn apply(&mut self, source: Source, rule: Rule) {
        match (rule, source) {
            (Rule::Copy(to), _) | (Rule::CopyBytes(to), Source::BytesMark(_)) => {
                self.add_source(to, source)
            }
            (Rule::CopyIf(filter, to), _) => {
                let (tags, expected) = &self.tag_filters[filter];
                let has_tag = self.tags.get(&source).is_some_and(|tag| tags.contains(tag));
                if has_tag == *expected
                    || matches!(source, Source::ItemMark(_) | Source::BytesMark(_))
                {
                    self.add_source(to, source);
                }
            }
            (Rule::CopyBytes(_), _) | (_, Source::ItemMark(_) | Source::BytesMark(_)) => {}
            (Rule::Load(part, to), _) => {
                let anywhere = matches!(part, Part::At(_)).then_some(Part::Anywhere);
                for part in anywhere.into_iter().chain([part]) {
                    let from = self.part(source, part);
                    self.add_rule(from, Rule::Copy(to));
                }
            }
            (Rule::Store(part, from), _) => {
                let to = self.part(source, part);
                self.add_rule(from, Rule::Copy(to));
            }
        }
    }

    fn part(&mut self, object: Source, part: Part) -> Node {
        if let Some(&node) = self.parts.get(&(object, part)) {
            return node;
        }
        let node = self.new_nodes(1);
        self.parts.insert((object, part), node);
        if matches!(part, Part::At(_) | Part::Anywhere) {
            let values = self.part(object, Part::Values);
            self.add_rule(node, Rule::Copy(values));
        }
        // What a foreign item holds is foreign too.
        if matches!(object, Source::Foreign(_)) {
            self.add_source(node, object);
        }
        node
    }
}
