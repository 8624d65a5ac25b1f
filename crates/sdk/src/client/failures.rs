//! Where a call on a chain has failed, found by running it again in the debugger.

use pila_debug::Session;

use crate::{CallRequest, report::Failure, sandbox::outline};

/// How many of the events before a failure are shown.
const LAST_EVENTS: usize = 5;

/// `None` if the session does not fail as the call did, or is too long to follow.
///
/// `request` is the call, unless it is a deployment, and `accounts` are the flags that name its sender and signers.
pub(super) fn of(
    mut session: Session,
    request: Option<&CallRequest>,
    accounts: &[(&str, String)],
) -> Option<Failure> {
    let stack_trace = outline::source_stack_trace(&mut session);
    let step = session.failing_step()?;
    session.go_to(step);
    let scopes = session.snapshot(0).scopes;
    let events = scopes.into_iter().filter(|it| it.name == "Events").flat_map(|it| it.rows);
    let mut last_events: Vec<_> = events.map(|row| row.value).collect();
    last_events.drain(..last_events.len().saturating_sub(LAST_EVENTS));
    let debug_arguments = request.map(|it| debug_arguments(it, accounts, step)).unwrap_or_default();
    Some(Failure { stack_trace, last_events, debug_arguments })
}

fn debug_arguments(request: &CallRequest, accounts: &[(&str, String)], step: u64) -> Vec<String> {
    let CallRequest { contract, function, args, input, vm, options, .. } = request;
    let optional = [
        ("--vm", vm.map(|vm| format!("{vm:?}").to_lowercase())),
        ("--input", input.clone()),
        ("--value", options.value.map(|value| value.to_string())),
        ("--gas", options.gas.clone()),
        ("--scope", Some(options.scope.join(",")).filter(|it| !it.is_empty())),
        ("--abi", options.abi.as_ref().map(|path| path.display().to_string())),
        ("--step", Some(step.to_string())),
        ("--call", function.clone()),
    ];
    let given = optional.into_iter().filter_map(|(flag, value)| Some((flag, value?)));
    let flags =
        accounts.iter().cloned().chain(given).flat_map(|(flag, value)| [flag.to_owned(), value]);
    let separator = args.iter().any(|it| it.starts_with('-')).then(|| "--".to_owned());
    [contract.clone()]
        .into_iter()
        .chain(flags)
        .chain(separator)
        .chain(args.iter().cloned())
        .collect()
}
