//! The strings that a Gradle build gives names to, and the expressions that use them.

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;
use toml::{Table, Value};

use super::script::{Statement, items, split_once};
use crate::toolchains::java::tokens::{
    Language,
    Token::{self, *},
    tokens,
};

/// Longer expressions and values are no version, folder or class, and are not evaluated.
const MAX_TOKENS: usize = 64;
const MAX_VALUE_LENGTH: usize = 4096;

/// The words of an expression that only say where a name is looked up, or convert its value.
const ACCESSORS: [&str; 16] = [
    "project",
    "rootProject",
    "ext",
    "extra",
    "properties",
    "property",
    "findProperty",
    "getProperty",
    "providers",
    "gradleProperty",
    "get",
    "orNull",
    "toString",
    "as",
    "String",
    "platform",
];

#[derive(Clone, Default)]
pub(super) struct Variables(HashMap<String, String>);

impl Variables {
    pub fn set(&mut self, name: &str, value: Option<String>) {
        match value.filter(|it| it.len() <= MAX_VALUE_LENGTH) {
            Some(value) => self.0.insert(name.into(), value),
            None => self.0.remove(name),
        };
    }

    /// Adds those of a `gradle.properties`.
    pub fn add_properties(&mut self, text: &str) {
        for line in text.split(['\n', '\r']).map(str::trim).filter(|it| !it.starts_with(['#', '!']))
        {
            if let Some(end) = line.find(['=', ':', ' ', '\t']) {
                let value = line[end..].trim_start().trim_start_matches(['=', ':']).trim_start();
                self.set(&line[..end], Some(value.replace("\\:", ":")));
            }
        }
    }

    /// Adds a version catalog's entries under their accessors. A library or a plugin gets its
    /// coordinates, and a bundle those of its libraries, with spaces between them.
    pub fn add_catalog(&mut self, text: &str) -> Result<()> {
        let catalog: Table = text.parse()?;
        let entries = |table: &str| {
            catalog.get(table).and_then(Value::as_table).into_iter().flat_map(|it| it.iter())
        };
        let accessor =
            |table: &str, alias: &str| format!("libs.{table}{}", alias.replace(['-', '_'], "."));
        let field = |item: &Value, key: &str| item.get(key)?.as_str().map(String::from);
        let version_in = |item: &Value| {
            let rich = || ["strictly", "require", "prefer"].iter().find_map(|key| field(item, key));
            item.as_str().map(String::from).or_else(rich)
        };
        for (alias, item) in entries("versions") {
            self.set(&accessor("versions.", alias), version_in(item));
        }
        for (table, prefix) in [("libraries", ""), ("plugins", "plugins.")] {
            for (alias, item) in entries(table) {
                let version = item.get("version").and_then(|it| match field(it, "ref") {
                    Some(name) => self.0.get(&accessor("versions.", &name)).cloned(),
                    None => version_in(it),
                });
                let parts =
                    ["module", "id", "group", "name"].iter().filter_map(|key| field(item, key));
                let coordinates =
                    item.as_str().map_or_else(|| parts.chain(version).join(":"), Into::into);
                self.set(&accessor(prefix, alias), Some(coordinates));
            }
        }
        for (alias, item) in entries("bundles") {
            let aliases = item.as_array().into_iter().flatten().filter_map(|it| it.as_str());
            let libraries = aliases.filter_map(|it| self.0.get(&accessor("", it))).join(" ");
            self.set(&accessor("bundles.", alias), Some(libraries));
        }
        Ok(())
    }

    /// Carries out a statement, if it gives a variable or an extra property its value.
    pub fn assign(&mut self, statement: &Statement<'_>) {
        let Some((name, value)) = self.assignment(statement) else { return };
        // Which branch is taken is not known, so neither is the value afterwards.
        let is_certain = !statement.is_in("if")
            && !statement.is_in("else")
            && !statement.tokens.starts_with(&[Word("if")]);
        self.set(name, self.evaluate(value).filter(|_| is_certain));
        let entries = value.strip_prefix(&[Word("mapOf")]).unwrap_or(value);
        for entry in items(entries) {
            if let [key, Sign(':') | Word("to"), value @ ..] = entry {
                let name = format!("{name}.{}", key.text().unwrap_or_default());
                self.set(&name, self.evaluate(value).filter(|_| is_certain));
            }
        }
    }

    /// The name that a statement assigns to, and the expression for its value.
    fn assignment<'s, 't>(
        &self,
        statement: &'s Statement<'t>,
    ) -> Option<(&'t str, &'s [Token<'t>])> {
        let tokens = &statement.tokens[..];
        let is_extra = statement.has("ext") || statement.has("extra");
        if let Some((&[_, Word(name), ..], value)) =
            split_once(tokens, &[Word("by"), Word("extra")])
        {
            return (!value.is_empty()).then_some((name, value));
        }
        if let Some((_, arguments)) = split_once(tokens, &[Word("set")]).filter(|_| is_extra)
            && let [&[Text(name, _)], value] = items(arguments)[..]
        {
            return Some((name, value));
        }
        let (target, value) = split_once(tokens, &[Sign('=')])?;
        let untyped = split_once(target, &[Sign(':')]).map_or(target, |it| it.0);
        let name = untyped.iter().rev().find_map(|it| it.text())?;
        let is_declared =
            target.iter().any(|it| matches!(it, Word("def" | "val" | "var" | "String")));
        // In a block, an unknown name is a setting of what the block configures.
        let is_plain =
            target.len() == 1 && (statement.blocks.is_empty() || self.0.contains_key(name));
        (is_declared || is_extra || is_plain).then_some((name, value))
    }

    /// The string that an expression gives. What a literal interpolates is left in it if it is unknown.
    pub fn evaluate(&self, expression: &[Token<'_>]) -> Option<String> {
        if expression.len() > MAX_TOKENS {
            return None;
        }
        if let Some((first, otherwise)) = split_once(expression, &[Sign('?'), Sign(':')]) {
            return self.evaluate(first).or_else(|| self.evaluate(otherwise));
        }
        if let Some(chosen) = self.choose(expression) {
            return self.evaluate(chosen);
        }
        if let Some((left, right)) = split_once(expression, &[Sign('+')]) {
            return Some(self.evaluate(left)? + &self.evaluate(right).unwrap_or("$".into()));
        }
        if let Some((first, otherwise)) = split_once(expression, &[Sign('.'), Word("getOrElse")]) {
            return self.evaluate(first).or_else(|| self.evaluate(otherwise));
        }
        match expression {
            [Text(text, true)] => Some(self.interpolate(text)),
            [Text(text, false)] => Some((*text).into()),
            [Sign('('), inner @ .., Sign(')')] => self.evaluate(inner),
            // No such property is given, so the default applies.
            [Word("System"), .., Sign(','), default, Sign(')')] => self.evaluate(&[*default]),
            [Word("System"), ..] => None,
            _ => self.look_up(expression),
        }
    }

    /// The branch that is taken, if `expression` is a choice by `hasProperty`.
    fn choose<'s, 't>(&self, expression: &'s [Token<'t>]) -> Option<&'s [Token<'t>]> {
        let at = expression.iter().position(|it| *it == Word("hasProperty"))?;
        let (yes, no) = match &expression[at + 1..] {
            _ if expression[..at].contains(&Sign('!')) => return None,
            [Sign('('), _, Sign(')'), Sign('?'), branches @ ..] => {
                split_once(branches, &[Sign(':')])?
            }
            [Sign('('), _, Sign(')'), Sign(')'), branches @ ..] => {
                split_once(branches, &[Word("else")])?
            }
            _ => return None,
        };
        Some(if self.0.contains_key(expression[at + 2].text()?) { yes } else { no })
    }

    /// The value of a name, without as many of its qualifiers as it takes to find one.
    fn look_up(&self, expression: &[Token<'_>]) -> Option<String> {
        let is_accessor = |it: &&Token<'_>| matches!(it, Word(word) if ACCESSORS.contains(word));
        let parts = expression
            .iter()
            .filter(|it| !is_accessor(it))
            .filter_map(|it| it.text())
            .collect_vec();
        (0..parts.len()).find_map(|start| self.0.get(&parts[start..].join("."))).cloned()
    }

    fn interpolate(&self, mut rest: &str) -> String {
        let mut result = String::new();
        while let Some((before, after)) =
            rest.split_once('$').filter(|_| result.len() <= MAX_VALUE_LENGTH)
        {
            let (code, after) = match after.strip_prefix('{').and_then(|it| it.split_once('}')) {
                Some(parts) => parts,
                None => {
                    let is_name = |it: char| it.is_alphanumeric() || it == '_' || it == '.';
                    let name = &after[..after.find(|it| !is_name(it)).unwrap_or(after.len())];
                    after.split_at(name.trim_end_matches('.').len())
                }
            };
            let inner = tokens(code, Language::Script).into_iter().map(|it| it.1).collect_vec();
            // Literals within literals are not followed, which bounds the recursion.
            let value = if code.contains('$') { None } else { self.evaluate(&inner) };
            result += before;
            result += &value.unwrap_or_else(|| format!("${{{code}}}"));
            rest = after;
        }
        result + rest
    }
}
