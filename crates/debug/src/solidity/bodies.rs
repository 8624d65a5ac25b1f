//! Parsing a function's statements, for its locals' scopes and for what each statement may change.

use super::{
    declarations::{variable, variables},
    lexer::{Cursor, is_identifier},
    syntax::{Body, Local, Statement, Variable, Write},
};

/// Deeper statements are skipped. solc itself gives up at about this depth.
const MAX_DEPTH: usize = 400;

const ASSIGNMENTS: [&str; 11] = ["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="];

/// The words after which a name is no variable's declaration, as in `return total;`.
const KEYWORDS: [&str; 5] = ["return", "delete", "emit", "revert", "new"];

struct Parser<'a, 'b> {
    cursor: &'b mut Cursor<'a>,
    body: Body,
    depth: usize,
}

/// Takes a block.
pub(super) fn parse(cursor: &mut Cursor<'_>) -> Body {
    let first = cursor.at;
    let mut parser = Parser { cursor, body: Body::default(), depth: 0 };
    parser.statement();
    Body { bytes: parser.cursor.bytes_since(first), ..parser.body }
}

impl Parser<'_, '_> {
    /// Lists what `parse` takes as a statement.
    fn listed(&mut self, is_loop: bool, parse: impl FnOnce(&mut Self)) {
        let (first, index) = (self.cursor.at, self.body.statements.len());
        self.body.statements.push(Statement { bytes: 0..0, is_loop });
        parse(self);
        self.body.statements[index].bytes = self.cursor.bytes_since(first);
    }

    /// Ends the scopes of the locals that `parse` declares.
    fn scoped(&mut self, parse: impl FnOnce(&mut Self)) {
        let (first, count) = (self.cursor.at, self.body.locals.len());
        parse(self);
        let end = self.cursor.bytes_since(first).end;
        self.body.locals[count..]
            .iter_mut()
            .for_each(|local| local.scope.end = local.scope.end.min(end));
    }

    /// Brings variables into scope after the last token that was taken.
    fn declare(&mut self, variables: Vec<Variable>) {
        let start = self.cursor.bytes_since(0).end;
        let named =
            variables.into_iter().map(|variable| Local { variable, scope: start..usize::MAX });
        self.body.locals.extend(named);
    }

    /// Takes at least one token.
    fn statement(&mut self) {
        let first = self.cursor.at;
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            self.listed(
                matches!(self.cursor.peek(), "for" | "while" | "do"),
                Self::unlisted_statement,
            );
            self.depth -= 1;
        }
        if self.cursor.at == first {
            self.cursor.skip();
        }
    }

    fn unlisted_statement(&mut self) {
        let first = self.cursor.at;
        match self.cursor.take() {
            "unchecked" if self.cursor.peek() == "{" => self.statement(),
            "{" => self.scoped(|this| {
                while !this.cursor.eat("}") && !this.cursor.is_at_end() {
                    this.statement();
                }
            }),
            "if" => {
                self.condition();
                self.statement();
                if self.cursor.eat("else") {
                    self.statement();
                }
            }
            "while" => {
                self.condition();
                self.statement();
            }
            "do" => {
                self.statement();
                self.cursor.eat("while");
                self.condition();
                self.cursor.eat(";");
            }
            "for" => self.scoped(|this| {
                this.cursor.eat("(");
                this.statement();
                this.listed(false, |this| this.expression(&[";"]));
                this.condition();
                this.statement();
            }),
            "try" => self.try_clauses(),
            "assembly" => self.assembly(),
            "_" if self.cursor.eat(";") => {
                self.body.placeholders.push(self.cursor.offset_of(first))
            }
            _ => {
                self.cursor.at = first;
                let declared = self.declaration();
                if declared.is_empty() {
                    self.cursor.at = first;
                }
                self.expression(&[";"]);
                self.cursor.eat(";");
                self.declare(declared);
            }
        }
    }

    /// Takes the token that opens an expression, the expression, and the closing bracket.
    fn condition(&mut self) {
        self.cursor.take();
        self.listed(false, |this| {
            this.expression(&[]);
            this.cursor.eat(")");
        });
    }

    /// Takes the variables that a statement starts with, and their `=`. There are none if it is an
    /// expression.
    fn declaration(&mut self) -> Vec<Variable> {
        let cursor = &mut *self.cursor;
        let mut declared = match cursor.peek() {
            "(" => variables(cursor),
            word if KEYWORDS.contains(&word) => Vec::new(),
            _ => variable(cursor).into_iter().collect(),
        };
        let is_declaration = cursor.eat("=") || cursor.peek() == ";";
        declared
            .retain(|it| is_declaration && !it.name.is_empty() && !KEYWORDS.contains(&&*it.kind));
        declared
    }

    /// Takes tokens up to one of `ends`, and notes what they may change.
    fn expression(&mut self, ends: &[&str]) {
        let first = self.cursor.at;
        self.cursor.skip_until(ends);
        self.note_writes(first);
    }

    /// An assignment counts from the end of its statement, and a call from its closing bracket.
    fn note_writes(&mut self, first: usize) {
        let cursor = &*self.cursor;
        let end = cursor.offset_of(cursor.at);
        let is_alone = |at: usize| {
            is_identifier(cursor.token(at))
                && cursor.token(at - 1) != "."
                && !matches!(cursor.token(at + 1), "." | "[")
        };
        let target = |at| {
            if is_alone(at) {
                Write::Variable(cursor.token(at).to_owned())
            } else {
                Write::Indirect
            }
        };
        let writes = &mut self.body.writes;
        let mut open = Vec::new();
        let mut last_group = 0..0;
        for at in first..cursor.at {
            let before = cursor.token(at - 1);
            match cursor.token(at) {
                "(" => open.push(at),
                ")" => {
                    last_group = open.pop().unwrap_or(at)..at;
                    writes.push((cursor.offset_of(at), Write::Indirect));
                }
                // A tuple's parts are assigned, and so may any other name in it be.
                token if ASSIGNMENTS.contains(&token) && before == ")" => {
                    writes.extend(last_group.clone().map(|at| (end, target(at))));
                }
                token if ASSIGNMENTS.contains(&token) => writes.push((end, target(at - 1))),
                "++" | "--" if before == ")" => {
                    writes.extend(last_group.clone().map(|at| (end, target(at))))
                }
                "++" | "--" if is_identifier(before) && before != "return" || before == "]" => {
                    writes.push((end, target(at - 1)));
                }
                "++" | "--" | "delete" => {
                    let operand = (at + 1..cursor.at).find(|&at| cursor.token(at) != "(");
                    writes.extend(operand.map(|at| (end, target(at))));
                }
                _ => {}
            }
        }
    }

    /// An assembly block may change memory, storage, and each variable that it assigns, at any point.
    fn assembly(&mut self) {
        self.cursor.skip_until(&["{"]);
        let first = self.cursor.at;
        self.cursor.skip();
        let cursor = &*self.cursor;
        let last = cursor.offset_of(cursor.at.saturating_sub(1));
        for at in (first..cursor.at).filter(|&at| cursor.token(at) == ":=") {
            // The targets are names, or a name's `.slot`, `.offset` or `.length`, with commas between.
            let targets = (first..at).rev().step_by(2);
            let mut is_listed = true;
            for target in targets {
                if std::mem::replace(&mut is_listed, matches!(cursor.token(target - 1), "," | "."))
                {
                    let name = || Write::Variable(cursor.token(target).to_owned());
                    self.body.writes.extend([(cursor.offset_of(at), name()), (last, name())]);
                } else {
                    break;
                }
            }
        }
        self.body
            .writes
            .extend([(cursor.offset_of(first), Write::Indirect), (last, Write::Indirect)]);
    }

    fn try_clauses(&mut self) {
        self.listed(false, |this| {
            let first = this.cursor.at;
            // Braces before the call's arguments hold its options, and not the first clause.
            while this.cursor.peek() != "returns"
                && !(this.cursor.peek() == "{" && this.cursor.token(this.cursor.at + 2) != ":")
                && !this.cursor.is_at_end()
            {
                this.cursor.skip();
            }
            this.note_writes(first);
        });
        loop {
            self.scoped(|this| {
                this.cursor.skip_until(&["(", "{"]);
                if this.cursor.peek() == "(" {
                    let declared = variables(this.cursor);
                    this.declare(declared);
                }
                this.statement();
            });
            if !self.cursor.eat("catch") {
                return;
            }
        }
    }
}
