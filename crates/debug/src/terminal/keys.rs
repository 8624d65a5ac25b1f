//! What each key does.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::{Prompt, Screen};
use crate::{Breakpoint, Direction, StepKind, Stop};

pub(super) const SUMMARY: [&[(&str, &str)]; 2] = [
    &[
        ("←→", "step"),
        ("s", "into"),
        ("n", "over"),
        ("o", "out"),
        ("c", "continue"),
        ("S N O C", "the same, back"),
    ],
    &[
        ("g", "go to"),
        ("b", "break"),
        ("w", "who wrote"),
        ("Tab", "panel"),
        ("↑↓", "row"),
        ("?", "help"),
        ("q", "quit"),
    ],
];

pub(super) const HELP: [(&str, &str); 15] = [
    ("→ ←  l h", "One instruction forward, or back. Space is →."),
    ("i I", "One instruction, over any call that it makes."),
    ("s S", "To the next line, into calls. A capital goes back."),
    ("n N", "To the next line, over calls."),
    ("o O", "Out to the caller."),
    ("c C", "Continue to a breakpoint. Esc stops a long run."),
    ("Home End", "To the start, or the end."),
    ("g", "Go to a step by its number."),
    ("b", "Set or clear a breakpoint: here, a pc, an opcode, FILE:LINE,"),
    ("", "write, event, revert or fault."),
    ("Tab", "The next panel; with Shift, the one before."),
    ("↑ ↓  k j", "Choose a row of the panel. PgUp and PgDn go further."),
    ("w", "Go to the step that wrote the chosen row of storage."),
    ("[ ]", "Look at the caller's frame, or back at the callee's."),
    ("q", "Quit."),
];

const PAGE: isize = 8;

impl Screen {
    /// Handles a key. Returns false if it quits.
    pub(super) fn press(&mut self, key: KeyEvent) -> bool {
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            return !matches!(key.code, KeyCode::Char('c' | 'd'));
        }
        self.remark.clear();
        if std::mem::take(&mut self.shows_help) {
            return true;
        }
        let step = self.session.step();
        match (self.prompt.take(), key.code) {
            (Some((prompt, text)), KeyCode::Enter) => self.answer(prompt, text.trim()),
            (Some(_), KeyCode::Esc) => {}
            (Some((prompt, mut text)), code) => {
                match code {
                    KeyCode::Backspace => _ = text.pop(),
                    code => text.extend(code.as_char()),
                }
                self.prompt = Some((prompt, text));
            }
            (None, KeyCode::Char('q')) => return false,
            (None, code) => self.command(code),
        }
        if step != self.session.step() {
            self.frame = 0;
        }
        self.snapshot = self.session.snapshot(self.frame);
        true
    }

    fn command(&mut self, code: KeyCode) {
        let letter = code.as_char().unwrap_or_default();
        let direction = if letter.is_uppercase() { Direction::Back } else { Direction::Forward };
        let stop = match (code, letter.to_ascii_lowercase()) {
            (KeyCode::Right, _) | (_, 'l' | ' ') => {
                self.session.step_instruction(Direction::Forward)
            }
            (KeyCode::Left, _) | (_, 'h') => self.session.step_instruction(Direction::Back),
            (KeyCode::Home, _) => self.session.go_to(0),
            (KeyCode::End, _) => self.session.go_to(u64::MAX),
            (_, 'i') => self.session.step_by(StepKind::OverInstruction, direction),
            (_, 's') => self.session.step_by(StepKind::Into, direction),
            (_, 'n') => self.session.step_by(StepKind::Over, direction),
            (_, 'o') => self.session.step_by(StepKind::Out, direction),
            (_, 'c') => self.session.step_by(StepKind::Continue, direction),
            _ => return self.navigate(code),
        };
        self.remark = stop.remark();
    }

    /// Handles the keys that are not stepping commands.
    fn navigate(&mut self, code: KeyCode) {
        let (panels, open) = self.open_panel();
        let rows = &panels[open].rows;
        let moved = |by: isize| {
            let row = self.row.map_or(0, |row| row.saturating_add_signed(by));
            rows.len().checked_sub(1).map(|last| row.min(last))
        };
        match code {
            KeyCode::Tab => (self.panel, self.row) = (panels[(open + 1) % panels.len()].name, None),
            KeyCode::BackTab => {
                (self.panel, self.row) =
                    (panels[(open + panels.len() - 1) % panels.len()].name, None)
            }
            KeyCode::Down | KeyCode::Char('j') => self.row = moved(1),
            KeyCode::Up | KeyCode::Char('k') => self.row = moved(-1),
            KeyCode::PageDown => self.row = moved(PAGE),
            KeyCode::PageUp => self.row = moved(-PAGE),
            KeyCode::Char('[') => {
                self.frame = (self.frame + 1).min(self.snapshot.frames.len().saturating_sub(1))
            }
            KeyCode::Char(']') => self.frame = self.frame.saturating_sub(1),
            KeyCode::Char('g') => self.prompt = Some((Prompt::Step, String::new())),
            KeyCode::Char('b') => self.prompt = Some((Prompt::Breakpoint, String::new())),
            KeyCode::Char('?') => self.shows_help = true,
            KeyCode::Char('w') => {
                self.remark =
                    match rows.get(self.row.unwrap_or(0)).and_then(|row| row.slot.as_ref()) {
                        Some(slot) if self.session.go_to_write(slot) => "This step wrote it.",
                        Some(_) => "No step so far has written it.",
                        None => "Choose a row of storage first, with Tab and ↓.",
                    }
                    .to_owned();
            }
            _ => {}
        }
    }

    fn answer(&mut self, prompt: Prompt, text: &str) {
        let result = match prompt {
            Prompt::Step => {
                let step = text
                    .replace([',', '_'], "")
                    .parse()
                    .map_err(|_| format!("{text:?} is not a step's number"));
                step.map(|step| self.session.go_to(step))
                    .as_ref()
                    .map(Stop::remark)
                    .map_err(Clone::clone)
            }
            Prompt::Breakpoint => {
                let here =
                    self.snapshot.frames.get(self.frame).filter(|_| text.is_empty()).map(|frame| {
                        match &frame.location {
                            Some(location) => Breakpoint::on_line(
                                &location.file.path,
                                location.start.0,
                                &self.session.maps,
                            ),
                            None => Ok(Breakpoint::Pc(Some(frame.program), frame.pc)),
                        }
                    });
                here.unwrap_or_else(|| self.session.breakpoint(text)).map(|breakpoint| {
                    self.session.toggle(breakpoint);
                    let all: Vec<_> =
                        self.session.breakpoints.iter().map(ToString::to_string).collect();
                    format!(
                        "Breakpoints: {}.",
                        if all.is_empty() { "none".to_owned() } else { all.join(", ") }
                    )
                })
            }
        };
        self.remark = result.unwrap_or_else(|error| error + ".");
    }
}
