//! The terminal front end.

mod draw;
mod keys;

use std::{io, time::Duration};

use itertools::Itertools;
use ratatui::{
    Terminal,
    backend::TestBackend,
    crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers},
};

use crate::{Scope, Session, Snapshot};

/// How long to explore before the first screen. The rest of a long run is explored while no key is
/// pressed.
const INITIAL_EXPLORATION: Duration = Duration::from_millis(200);
const IDLE_EXPLORATION: Duration = Duration::from_millis(30);

/// A session, and the state of its screen.
pub struct Screen {
    session: Session,
    snapshot: Snapshot,
    /// The selected frame. Frame 0 is the innermost.
    frame: usize,
    /// The name of the lower panel.
    panel: &'static str,
    /// The selected row of that panel.
    row: Option<usize>,
    prompt: Option<(Prompt, String)>,
    /// A message that is shown until the next key.
    remark: String,
    shows_help: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Prompt {
    Step,
    Breakpoint,
}

impl Screen {
    /// A screen that opens at the session's current step.
    pub fn new(mut session: Session) -> Self {
        session.explore_for(INITIAL_EXPLORATION);
        let snapshot = session.snapshot(0);
        let remark = session.warnings.join(" ");
        let mut screen = Self {
            session,
            snapshot,
            frame: 0,
            panel: "",
            row: None,
            prompt: None,
            remark,
            shows_help: false,
        };
        screen.panel = screen.panels()[0].name;
        screen
    }

    /// Takes over the terminal until the user quits.
    pub fn run(mut self) -> io::Result<()> {
        self.session.is_interrupted = Box::new(|| {
            let is_stop = |key: KeyEvent| {
                key.code == KeyCode::Esc || key.modifiers.contains(KeyModifiers::CONTROL)
            };
            event::poll(Duration::ZERO).unwrap_or(true)
                && event::read().map_or(true, |it| it.as_key_press_event().is_some_and(is_stop))
        });
        let result = ratatui::try_init().and_then(|mut terminal| {
            loop {
                terminal.draw(|frame| self.draw(frame))?;
                if !self.session.length().1 && !event::poll(Duration::ZERO)? {
                    self.session.explore_for(IDLE_EXPLORATION);
                } else if let Event::Key(key) = event::read()?
                    && key.is_press()
                    && !self.press(key)
                {
                    return Ok(());
                }
            }
        });
        ratatui::try_restore().and(result)
    }

    /// Renders the screen as plain text.
    pub fn text(&self, width: u16, height: u16) -> String {
        let Ok(mut terminal) = Terminal::new(TestBackend::new(width, height));
        let Ok(drawn) = terminal.draw(|frame| self.draw(frame));
        let rows = drawn.buffer.content.chunks(usize::from(width.max(1)));
        rows.map(|row| row.iter().map(|cell| cell.symbol()).join("").trim_end().to_owned() + "\n")
            .collect()
    }

    /// Presses the key for each character. Returns false if one of them quits.
    pub fn type_keys(&mut self, keys: &str) -> bool {
        let code = |key| match key {
            '\n' => KeyCode::Enter,
            '\t' => KeyCode::Tab,
            key => KeyCode::Char(key),
        };
        keys.chars().all(|key| self.press(code(key).into()))
    }

    /// The panels that can be shown in the lower half. Arguments, return values, locals and
    /// statics share one.
    fn panels(&self) -> Vec<Scope> {
        let (slots, others): (Vec<_>, Vec<_>) =
            self.snapshot.scopes.iter().filter(|it| it.name != "Stack").partition(|it| {
                ["Arguments", "Return values", "Locals", "Statics"].contains(&it.name)
            });
        let variables = slots.iter().flat_map(|scope| {
            let kind = scope.name.trim_end_matches('s').to_lowercase();
            scope
                .rows
                .iter()
                .map(move |row| crate::Row { name: format!("{kind} {}", row.name), ..row.clone() })
        });
        let variables = (self.session.vm() == crate::Vm::N3 || !slots.is_empty())
            .then(|| Scope { name: "Variables", rows: variables.collect() });
        let call = |(index, it): (usize, &crate::Frame)| {
            let place =
                it.location.as_ref().map_or_else(|| format!("pc {}", it.pc), ToString::to_string);
            crate::Row::new(
                if index == self.frame { format!("▶ {index}") } else { format!("  {index}") },
                &it.name,
            )
            .with_detail(place)
        };
        let calls = Scope {
            name: "Calls",
            rows: self.snapshot.frames.iter().enumerate().map(call).collect(),
        };
        variables.into_iter().chain(others.into_iter().cloned()).chain([calls]).collect()
    }

    /// The panels, and the index of the open one.
    fn open_panel(&self) -> (Vec<Scope>, usize) {
        let panels = self.panels();
        let open = panels.iter().position(|it| it.name == self.panel).unwrap_or(0);
        (panels, open)
    }
}
