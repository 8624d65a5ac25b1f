//! Writes random programs from a grammar.
//!
//! A line `[name]` starts a rule, and each line below it is one way to write that; indented lines
//! continue it. `3* ` before a way makes it three times as likely, and `. ` marks one that ends the
//! recursion. Between backquotes stands:
//!
//! | | |
//! |---|---|
//! | `name` | That rule |
//! | `+type` | A new variable, in scope from the next `;` to the closing brace |
//! | `$type` | A variable in scope. Without one, this way is not taken |
//! | `^` | Nothing; hides all variables, up to the closing brace |
//! | `*` | The rule `see type` for each variable in scope, with `@` for the variable |
//! | `!flag`, `~flag` | Nothing; sets or clears the flag, up to the closing brace |
//! | `?flag` | Nothing. Without the flag, this way is not taken |
//! | `#` | A number, the same throughout this use of the way |
//! | `%` | The seed |

use std::collections::HashMap;

/// Below this many rules that could go on, only the ways that end are taken.
const MAX_DEPTH: usize = 4;

/// How many ways that do not end one program may take.
const BUDGET: usize = 110;

struct Way {
    weight: usize,
    ends: bool,
    text: String,
}

pub struct Grammar(HashMap<&'static str, Vec<Way>>);

#[derive(Clone, Default)]
struct Scope<'a> {
    variables: Vec<(&'a str, String)>,
    flags: Vec<&'a str>,
}

struct Writer<'a> {
    grammar: &'a Grammar,
    seed: u64,
    random: fastrand::Rng,
    scope: Scope<'a>,
    outer: Vec<Scope<'a>>,
    names: usize,
    budget: usize,
    text: String,
}

impl Grammar {
    pub fn parse(source: &'static str) -> Self {
        let mut rules = HashMap::<_, Vec<Way>>::new();
        let mut name = "";
        for line in source.lines().filter(|line| !line.is_empty() && !line.starts_with("//")) {
            if let Some(header) = line.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
                name = header;
            } else if line.starts_with(' ') {
                let way = rules.get_mut(name).and_then(|ways| ways.last_mut()).unwrap();
                way.text.extend(["\n", line]);
            } else {
                let weighted =
                    line.split_once("* ").and_then(|it| Some((it.0.parse().ok()?, it.1)));
                let (weight, line) = weighted.unwrap_or((1, line));
                let ends = line.starts_with(". ");
                let text = line.trim_start_matches(". ").into();
                rules.entry(name).or_default().push(Way { weight, ends, text });
            }
        }
        Self(rules)
    }

    pub fn write(&self, rule: &str, seed: u64, flag: &str) -> String {
        let mut writer = Writer {
            grammar: self,
            seed,
            random: fastrand::Rng::with_seed(seed),
            scope: Scope { variables: Vec::new(), flags: vec![flag] },
            outer: Vec::new(),
            names: 0,
            budget: BUDGET,
            text: String::new(),
        };
        writer.rule(rule, 0);
        writer.text
    }
}

impl<'a> Writer<'a> {
    fn allows(&self, way: &Way) -> bool {
        way.text.split('`').skip(1).step_by(2).all(|hole| match hole.split_at(1) {
            ("$", kind) => self.scope.variables.iter().any(|it| it.0 == kind),
            ("?", flag) => self.scope.flags.contains(&flag),
            _ => true,
        })
    }

    fn rule(&mut self, name: &str, depth: usize) {
        let ways = self.grammar.0.get(name).unwrap_or_else(|| panic!("there is no rule {name}"));
        let recurs = ways.iter().any(|way| way.ends);
        let must_end = recurs && (self.budget == 0 || self.random.usize(..MAX_DEPTH) < depth);
        let open = ways.iter().filter(|way| (way.ends || !must_end) && self.allows(way));
        let open: Vec<_> = open.flat_map(|way| std::iter::repeat_n(way, way.weight)).collect();
        let way = self.random.choice(open).unwrap_or_else(|| panic!("{name} cannot be written"));
        self.budget -= usize::from(recurs && !way.ends);
        self.way(&way.text, depth + usize::from(recurs));
    }

    fn way(&mut self, text: &'a str, depth: usize) {
        self.names += 1;
        let number = self.names;
        let mut declared = Vec::new();
        for (index, piece) in text.split('`').enumerate() {
            if index % 2 == 0 {
                self.literal(piece, &mut declared);
                continue;
            }
            match piece.split_at(1) {
                ("+", kind) => {
                    self.names += 1;
                    declared.push((kind, format!("v{}", self.names)));
                    self.text += &format!("v{}", self.names);
                }
                ("$", kind) => {
                    let fitting: Vec<_> =
                        self.scope.variables.iter().filter(|it| it.0 == kind).collect();
                    self.text += &self.random.choice(fitting).unwrap().1;
                }
                ("*", _) => {
                    for (kind, name) in self.scope.variables.clone() {
                        self.text +=
                            &self.grammar.0[&*format!("see {kind}")][0].text.replace('@', &name);
                    }
                }
                ("^", _) => self.scope.variables.clear(),
                ("!", flag) => self.scope.flags.push(flag),
                ("~", flag) => self.scope.flags.retain(|it| *it != flag),
                ("?", _) => {}
                ("#", _) => self.text += &number.to_string(),
                ("%", _) => self.text += &self.seed.to_string(),
                _ => self.rule(piece, depth),
            }
        }
    }

    fn literal(&mut self, text: &str, declared: &mut Vec<(&'a str, String)>) {
        self.text += text;
        for character in text.chars() {
            match character {
                '{' => self.outer.push(self.scope.clone()),
                '}' => self.scope = self.outer.pop().unwrap(),
                ';' => self.scope.variables.append(declared),
                _ => {}
            }
        }
    }
}
