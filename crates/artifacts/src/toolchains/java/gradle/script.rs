//! Splits a Gradle script, in Groovy or Kotlin, into statements.

use std::rc::Rc;

use crate::toolchains::java::tokens::{
    Language,
    Token::{self, *},
    tokens,
};

/// Real scripts nest their blocks less than ten deep.
const MAX_DEPTH: usize = 32;

#[derive(Clone)]
pub(super) struct Statement<'t> {
    /// What stands before the brace of each block that it is in, outermost first.
    pub blocks: Vec<Rc<[Token<'t>]>>,
    pub tokens: Rc<[Token<'t>]>,
}

impl Statement<'_> {
    /// Whether it, or a block that it is in, has this word or literal.
    pub fn has(&self, word: &str) -> bool {
        self.is_in(word) || self.tokens.iter().any(|it| it.text() == Some(word))
    }

    pub fn is_in(&self, block: &str) -> bool {
        self.blocks.iter().flat_map(|it| it.iter()).any(|it| it.text() == Some(block))
    }
}

/// A block's head is a statement too, before those in the block.
pub(super) fn statements(text: &str) -> Vec<Statement<'_>> {
    let all = tokens(text, Language::Script);
    let mut found = Vec::new();
    let mut current = Vec::new();
    let mut blocks = Vec::new();
    // The brackets that are open here, and those that were where each block began.
    let mut brackets = 0_usize;
    let mut outer_brackets = Vec::new();
    for (index, &(_, token)) in all.iter().enumerate() {
        match token {
            Sign('\n') => {
                let next = all[index..].iter().take(4).map(|it| it.1).find(|it| *it != Sign('\n'));
                let goes_on = brackets > 0
                    || matches!(current.last(), Some(Sign(',' | '=' | '+' | '?' | ':' | '.')))
                    || matches!(next, Some(Sign('.' | '?' | ':' | '{')));
                if goes_on {
                    continue;
                }
            }
            Sign(';' | '{' | '}') => {}
            _ => {
                brackets += usize::from(matches!(token, Sign('(' | '[')));
                brackets = brackets.saturating_sub(usize::from(matches!(token, Sign(')' | ']'))));
                current.push(token);
                continue;
            }
        }
        let tokens: Rc<[_]> = std::mem::take(&mut current).into();
        if !tokens.is_empty() && blocks.len() <= MAX_DEPTH {
            found.push(Statement { blocks: blocks.clone(), tokens: tokens.clone() });
        }
        if token == Sign('{') {
            blocks.push(tokens.iter().copied().take(MAX_DEPTH).collect());
            outer_brackets.push(std::mem::take(&mut brackets));
        } else if token == Sign('}') {
            blocks.pop();
            brackets = outer_brackets.pop().unwrap_or_default();
        }
    }
    found.extend((!current.is_empty()).then(|| Statement { blocks, tokens: current.into() }));
    found
}

/// The parts before and after the first `separator` that is outside any brackets.
pub(super) fn split_once<'s, 't>(
    tokens: &'s [Token<'t>],
    separator: &[Token<'_>],
) -> Option<(&'s [Token<'t>], &'s [Token<'t>])> {
    let mut depth = 0;
    for (at, token) in tokens.iter().enumerate() {
        if depth == 0 && tokens[at..].starts_with(separator) {
            return Some((&tokens[..at], &tokens[at + separator.len()..]));
        }
        depth += i32::from(matches!(token, Sign('(' | '[')))
            - i32::from(matches!(token, Sign(')' | ']')));
    }
    None
}

/// The items of a list or the arguments of a call, which may be in brackets.
pub(super) fn items<'s, 't>(tokens: &'s [Token<'t>]) -> Vec<&'s [Token<'t>]> {
    let mut rest = match tokens {
        [Sign('(' | '['), inner @ .., Sign(')' | ']')] => inner,
        _ => tokens,
    };
    let mut found = Vec::new();
    while let Some((item, others)) = split_once(rest, &[Sign(',')]) {
        found.push(item);
        rest = others;
    }
    found.push(rest);
    found
}
