//! Negative numbers among a contract's arguments. clap knows `-1`, but takes `-1ether` and `-0x10` for flags.

use std::{convert::Infallible, ffi::OsString};

use clap::{Arg, ArgMatches, Command};
use pila_ethereum::parse;

/// Hides a hyphen from clap. No word of a command line can contain it.
const MARK: char = '\0';

/// The ids of the arguments that are passed to a contract.
const PASSED_ON: [&str; 2] = ["args", "constructor_args"];

/// Parses a command line that clap has refused. `None` unless negative arguments were the only cause.
pub(super) fn parse_again(definition: Command, words: &[OsString]) -> Option<ArgMatches> {
    let mut marked = words.to_vec();
    let mut count = 0;
    for word in &mut marked {
        if let Some(text) =
            word.to_str().filter(|it| it.starts_with('-') && parse::signed_number(it).is_ok())
        {
            *word = format!("{MARK}{text}").into();
            count += 1;
        }
    }
    let unmark = |text: &str| Ok::<_, Infallible>(text.trim_start_matches(MARK).to_owned());
    let with_unmarking = |arg: Arg| {
        if PASSED_ON.contains(&arg.get_id().as_str()) { arg.value_parser(unmark) } else { arg }
    };
    let definition = definition.mut_subcommands(|command| command.mut_args(with_unmarking));
    let matches = definition.try_get_matches_from(marked).ok()?;
    let (_, own) = matches.subcommand()?;
    let passed_on = PASSED_ON.iter().filter_map(|id| own.try_get_raw(id).ok()?).flatten();
    let arrived = passed_on.filter(|word| word.to_string_lossy().starts_with(MARK)).count();
    (arrived == count).then_some(matches)
}
