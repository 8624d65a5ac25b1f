//! Draws the screen.

use ratatui::{
    layout::{
        Constraint::{Fill, Length},
        Layout, Rect,
    },
    style::{Color, Style, Stylize},
    text::{Line, Span},
    widgets::{Block, Borders, Paragraph, Wrap},
};

use super::{Prompt, Screen, keys};
use crate::{
    Breakpoint, Frame, Location, Row,
    text::{grouped, printable, shortened},
};

/// From this width on, the source stands beside the code.
const WIDE: u16 = 140;

const CURRENT: Style = Style::new().fg(Color::Yellow).bold();
const CHANGED: Style = Style::new().fg(Color::Green).bold();
const FAINT: Style = Style::new().dim();

fn panel<'a>(
    canvas: &mut ratatui::Frame<'_>,
    area: Rect,
    title: impl Into<Line<'a>>,
    lines: impl FnOnce(usize, usize) -> Vec<Line<'a>>,
) {
    let block = Block::new()
        .borders(Borders::TOP)
        .border_style(FAINT)
        .title(title)
        .title_style(Style::new().not_dim());
    let inner = block.inner(area);
    canvas.render_widget(
        Paragraph::new(lines(inner.width.into(), inner.height.into())).block(block),
        area,
    );
}

fn title(text: &str) -> Line<'static> {
    Line::from(format!("{text} ").bold())
}

/// The first row of a window of `height` rows that has `focus` near its middle.
fn window(focus: usize, height: usize, count: usize) -> usize {
    focus.saturating_sub(height.saturating_sub(1) / 2).min(count.saturating_sub(height))
}

fn margin(has_breakpoint: bool, is_current: bool, number: usize) -> Vec<Span<'static>> {
    let arrow = Span::styled(if is_current { "▶" } else { " " }, CURRENT);
    vec![
        if has_breakpoint { "●".red() } else { " ".into() },
        arrow,
        Span::styled(format!("{number:>4}  "), FAINT),
    ]
}

impl Screen {
    pub(super) fn draw(&self, canvas: &mut ratatui::Frame<'_>) {
        let [header, body, sentence, footer] =
            Layout::vertical([Length(1), Fill(1), Length(3), Length(2)]).areas(canvas.area());
        canvas.render_widget(self.header(), header);
        canvas.render_widget(self.footer(), footer);
        let rule = Block::new().borders(Borders::TOP).border_style(FAINT);
        canvas.render_widget(
            Paragraph::new(self.sentence()).wrap(Wrap { trim: true }).block(rule),
            sentence,
        );
        if self.shows_help {
            let line = |&(keys, text): &(&str, &'static str)| {
                Line::from(vec![format!(" {keys:<11}").cyan(), text.into()])
            };
            return panel(canvas, body, title("Keys"), |_, _| {
                keys::HELP.iter().map(line).collect()
            });
        }

        let frame = self.snapshot.frames.get(self.frame);
        let line = self.snapshot.line_of(self.frame);
        let (mut machine, lower);
        [machine, lower] =
            Layout::vertical([Fill(if line.is_some() { 2 } else { 1 }), Fill(1)]).areas(body);
        if let Some((frame, location)) = line {
            let source;
            [source, machine] = if body.width >= WIDE {
                Layout::horizontal([Fill(1); 2]).spacing(2)
            } else {
                Layout::vertical([Fill(1); 2])
            }
            .areas(machine);
            panel(canvas, source, title(&format!("{location} in {}", frame.name)), |_, height| {
                self.source(location, height)
            });
        }
        let [code, stack] = Layout::horizontal([Fill(1); 2]).spacing(2).areas(machine);
        let name = frame
            .filter(|it| it.location.is_none())
            .map(|it| format!(" of {}", shortened(&it.name, 28)));
        panel(
            canvas,
            code,
            title(&format!("Code{}", name.unwrap_or_default())),
            |width, height| frame.map(|it| self.code(it, width, height)).unwrap_or_default(),
        );
        let items = self.snapshot.rows("Stack");
        let count = if items.is_empty() {
            "empty".to_owned()
        } else {
            format!("{}, top first", items.len())
        };
        panel(canvas, stack, title(&format!("Stack ({count})")), |width, height| {
            table(&items[..items.len().min(height)], None, width)
        });

        let (panels, open) = self.open_panel();
        let tab = |(index, it): (usize, &crate::Scope)| {
            let is_changed = it.rows.iter().any(|row| row.is_changed);
            let (text, style) = match (index == open, is_changed) {
                (true, _) => (format!("[{}] ", it.name), Style::new().bold()),
                (_, true) => (format!("{}* ", it.name), CHANGED),
                _ => (format!("{} ", it.name), FAINT),
            };
            Span::styled(text, style)
        };
        panel(
            canvas,
            lower,
            panels.iter().enumerate().map(tab).collect::<Line<'_>>(),
            |width, height| {
                let rows = &panels[open].rows;
                let focus = self.row.or(rows.iter().position(|row| row.is_changed)).unwrap_or(0);
                let mut lines = table(rows, self.row, width);
                // The selected row is shown in full, as far as there is room.
                let style = if self.row.is_some() { Style::new().reversed() } else { CHANGED };
                if let Some(row) = rows
                    .get(focus)
                    .filter(|row| self.row.is_some() || row.is_changed)
                    .filter(|row| row.name.len() + row.value.len() + 4 > width)
                {
                    let whole: Vec<char> =
                        format!("{} = {}", row.name, row.value).chars().collect();
                    let parts = whole.chunks(width.max(1)).take(height.div_ceil(2));
                    lines.splice(
                        focus..=focus,
                        parts.map(|part| Line::styled(String::from_iter(part), style)),
                    );
                }
                lines.split_off(window(focus, height, lines.len()))
            },
        );
    }

    fn header(&self) -> Line<'static> {
        let vm = self.session.vm();
        let (steps, is_complete) = self.session.length();
        let now = &self.snapshot;
        let length = grouped(steps) + if is_complete { "" } else { "+" };
        let state =
            now.state_gas.map(|gas| format!(", state {}", vm.amount(gas))).unwrap_or_default();
        let gas = format!(
            "   {} used {}{state}, left {}",
            vm.unit(),
            vm.amount(now.gas_used),
            vm.amount(now.gas_left)
        );
        Line::from(vec![
            vm.name().bold(),
            format!("   step {} of {length}", grouped(now.step)).into(),
            gas.into(),
        ])
    }

    fn sentence(&self) -> Vec<Line<'static>> {
        let vm = self.session.vm();
        let outcome = self.snapshot.outcome.as_ref().map(|text| {
            Line::styled(
                format!("Ended in {text}"),
                if self.snapshot.has_failed { Style::new().red().bold() } else { CHANGED },
            )
        });
        let remark = Some(Line::styled(printable(&self.remark), CURRENT))
            .filter(|_| !self.remark.is_empty());
        let action = self.snapshot.last.as_ref().map(|it| {
            let gas = Span::styled(format!(" ({})", vm.cost(it.gas, it.state_gas)), FAINT);
            Line::from(vec![
                format!("{}  ", it.instruction.split(' ').next().unwrap_or_default()).bold(),
                it.sentence.clone().into(),
                gas,
            ])
        });
        remark
            .into_iter()
            .chain(outcome)
            .chain([action.unwrap_or_else(|| "Nothing has run yet.".into())])
            .collect()
    }

    fn footer(&self) -> Paragraph<'static> {
        let Some((prompt, text)) = &self.prompt else {
            let key =
                |&(key, text): &(&'static str, &str)| [key.cyan(), format!(" {text}  ").into()];
            return Paragraph::new(
                keys::SUMMARY.map(|line| line.iter().flat_map(key).collect::<Line<'_>>()).to_vec(),
            );
        };
        let (label, advice) = match prompt {
            Prompt::Step => ("Go to step: ", "Enter goes there; Esc cancels."),
            Prompt::Breakpoint => (
                "Breakpoint: ",
                "Enter for here; or a pc, an opcode, FILE:LINE, write, event, revert or fault.",
            ),
        };
        Paragraph::new(vec![
            Line::from(vec![label.cyan(), printable(text).into(), " ".reversed()]),
            Line::styled(advice, FAINT),
        ])
    }

    fn source(&self, location: &Location, height: usize) -> Vec<Line<'static>> {
        let Location { file, start, end } = location;
        let numbers = (window(start.0 - 1, height, file.text().lines().count()) + 1..).take(height);
        let line = |number: usize| {
            let text = file.line(number)?;
            let is_current = number == start.0;
            let has_breakpoint =
                self.session.breakpoints.contains(&Breakpoint::Line(file.clone(), number));
            let part = |from: usize, to: usize| {
                printable(
                    &text.chars().take(to).skip(from).collect::<String>().replace('\t', "    "),
                )
            };
            let from = start.1.saturating_sub(1);
            let to =
                if end.0 == number { end.1.max(start.1).saturating_sub(1) } else { usize::MAX };
            let mut spans = margin(has_breakpoint, is_current, number);
            match is_current {
                true => spans.extend([
                    part(0, from).bold(),
                    Span::styled(part(from, to), CURRENT),
                    part(to, usize::MAX).bold(),
                ]),
                false => spans.push(part(0, usize::MAX).into()),
            }
            Some(Line::from(spans))
        };
        numbers.map_while(line).collect()
    }

    fn code(&self, frame: &Frame, width: usize, height: usize) -> Vec<Line<'static>> {
        let Some(program) = self.session.program(frame.program) else { return Vec::new() };
        let pcs = program.pcs();
        let index = program.index_of(frame.pc);
        let line = |(at, &pc): (usize, &usize)| {
            // NeoVM may jump into an operand.
            let pc = if at == index { frame.pc } else { pc };
            let mut spans = margin(
                self.session.breakpoints.contains(&Breakpoint::Pc(Some(program.id), pc)),
                at == index,
                pc,
            );
            let style = if at == index {
                CURRENT
            } else if pc >= program.code.len() {
                FAINT
            } else {
                Style::new()
            };
            spans.push(Span::styled(
                shortened(&program.instruction(pc), width.saturating_sub(8)),
                style,
            ));
            Line::from(spans)
        };
        pcs.iter()
            .enumerate()
            .skip(window(index, height, pcs.len()))
            .take(height)
            .map(line)
            .collect()
    }
}

/// A star marks what the last step changed, for terminals with no colour.
fn table(rows: &[Row], chosen: Option<usize>, width: usize) -> Vec<Line<'static>> {
    let name_width =
        rows.iter().map(|row| row.name.chars().count()).max().unwrap_or(0).min(width * 11 / 20);
    let line = |(index, row): (usize, &Row)| {
        let (mark, style) = if row.is_changed { ('*', CHANGED) } else { (' ', Style::new()) };
        let room = width.saturating_sub(name_width + 3);
        let note = row.was.as_ref().map_or_else(|| row.detail.clone(), |was| format!("was {was}"));
        let fits = row.value.chars().count() + note.chars().count() + 2 <= room;
        let spans = vec![
            Span::styled(mark.to_string(), style),
            format!("{:<name_width$}  ", shortened(&row.name, name_width)).cyan(),
            Span::styled(shortened(&row.value, room), style),
            Span::styled(if fits { format!("  {note}") } else { String::new() }, FAINT),
        ];
        Line::from(spans).style(if chosen == Some(index) {
            Style::new().reversed()
        } else {
            Style::new()
        })
    };
    rows.iter().enumerate().map(line).collect()
}
