//! The filter of an oracle's request: Neo's own dialect of JSONPath.

use serde_json::Value as Json;

use super::json::{self, compact};

const MAX_DEPTH: usize = 6;
const MAX_RESULTS: usize = 1_024;

/// One step of a path.
enum Step {
    All,
    Names(Vec<String>),
    /// Array indices. Negative ones count from the end.
    Indices(Vec<i64>),
    /// A range of an array. An end of zero means the array's end.
    Slice(i64, i64),
    /// A name at any depth.
    Search(String),
}

/// What a path selects from some JSON, as an array. `None` if either is malformed, or the path goes
/// deeper than six levels or selects more than 1,024 values.
pub fn filter_json(json: &[u8], path: &str) -> Option<String> {
    let root = json::parse(json, json::USUAL_DEPTH).ok()?;
    let mut rest = path.strip_prefix('$')?;
    let mut values = vec![&root];
    let mut depth_left = MAX_DEPTH;
    while !rest.is_empty() {
        let step;
        (step, rest) = parse_step(rest)?;
        if let Step::Search(name) = &step {
            let mut level = std::mem::take(&mut values);
            while !level.is_empty() {
                values.extend(level.iter().filter_map(|value| value.get(name)));
                level = Step::All
                    .descend(&level, &mut depth_left)
                    .filter(|_| values.len() <= MAX_RESULTS)?;
            }
        } else {
            values = step.descend(&values, &mut depth_left)?;
        }
    }
    Some(format!("[{}]", values.into_iter().map(compact).collect::<Vec<_>>().join(",")))
}

fn parse_name(text: &str) -> Option<(String, &str)> {
    let end = text.find(|c: char| c != '_' && !c.is_ascii_alphanumeric()).unwrap_or(text.len());
    (end > 0 && !text.starts_with(|c: char| c.is_ascii_digit()))
        .then(|| (text[..end].to_owned(), &text[end..]))
}

fn parse_step(text: &str) -> Option<(Step, &str)> {
    if let Some(rest) = text.strip_prefix(".*").or(text.strip_prefix("[*]")) {
        return Some((Step::All, rest));
    }
    if let Some(rest) = text.strip_prefix("..") {
        return parse_name(rest).map(|(name, rest)| (Step::Search(name), rest));
    }
    if let Some(rest) = text.strip_prefix('.') {
        return parse_name(rest).map(|(name, rest)| (Step::Names(vec![name]), rest));
    }
    if let Some(quoted) = text.strip_prefix("['") {
        let (names, rest) = quoted.split_once("']")?;
        let unescape = |name: &str| {
            serde_json::from_str(&format!("\"{name}\"")).ok().filter(|_| !name.contains('\''))
        };
        return Some((Step::Names(names.split("','").map(unescape).collect::<Option<_>>()?), rest));
    }
    let (inside, rest) = text.strip_prefix('[')?.split_once(']')?;
    let number =
        |text: &str| text.parse::<i32>().ok().filter(|_| !text.starts_with('+')).map(i64::from);
    let bound = |text: &str| if text.is_empty() { Some(0) } else { number(text) };
    let step = match inside.split_once(':') {
        Some((start, end)) => Step::Slice(bound(start)?, bound(end)?),
        None => Step::Indices(inside.split(',').map(number).collect::<Option<_>>()?),
    };
    Some((step, rest))
}

impl Step {
    fn descend<'a>(&self, values: &[&'a Json], depth_left: &mut usize) -> Option<Vec<&'a Json>> {
        *depth_left = depth_left.checked_sub(1)?;
        let children: Vec<_> = values.iter().flat_map(|value| self.children(value)).collect();
        (children.len() <= MAX_RESULTS).then_some(children)
    }

    fn children<'a>(&self, value: &'a Json) -> Vec<&'a Json> {
        let items = value.as_array().map_or(&[][..], Vec::as_slice);
        let from_end = |offset: i64| items.len() as i64 + offset;
        match (self, value) {
            (Self::All, Json::Object(fields)) => fields.values().collect(),
            (Self::All, _) => items.iter().collect(),
            (Self::Names(names), _) => names.iter().filter_map(|name| value.get(name)).collect(),
            (Self::Indices(indices), _) => {
                let item = |&index: &i64| {
                    items.get(
                        usize::try_from(if index < 0 { from_end(index) } else { index }).ok()?,
                    )
                };
                indices.iter().filter_map(item).collect()
            }
            (&Self::Slice(start, end), _) => {
                let start = if start < 0 { from_end(start) } else { start };
                let end = if end > 0 { end } else { from_end(end) };
                items.iter().take(end.max(0) as usize).skip(start.max(0) as usize).collect()
            }
            (Self::Search(_), _) => Vec::new(),
        }
    }
}
