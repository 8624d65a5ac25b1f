//! The service that answers contracts' requests for outside data.

mod fetch;

use std::thread;

pub use fetch::AllowedUrl;
use pila_neo::{
    Witness, n3,
    n3::{Impersonated, Ledger, OracleCode, OracleRequest, Role},
};
use pila_neo_format::{Argument, Dialect, ScriptBuilder};

use crate::{Error, Event, Result, neo::NeoNode};

/// Requests that are fetched side by side.
const AT_ONCE: usize = 8;

impl NeoNode {
    /// See [`Node::answer_oracle_requests`](crate::Node::answer_oracle_requests).
    pub(crate) fn answer_oracle_requests(&self) -> Result<usize> {
        let ledger = self.ledger()?;
        if ledger.oracle_requests(1)?.is_empty() {
            return Ok(0);
        }
        // A fork's node answers in the place of the forked chain's oracles.
        let oracles = ledger.designated(Role::Oracle)?;
        let stands_in = self.fork.is_some() && !oracles.is_empty();
        if oracles != [self.validator.key().public()] && !stands_in {
            self.write::<_, Error>(|ledger, events| Ok((self.become_oracle(ledger, events)?, ())))?;
        }
        let requests = self.ledger()?.answerable_oracle_requests(AT_ONCE)?;
        if requests.is_empty() {
            return Err(Error::Unsupported("its GAS for the response is below any answer's network fee, or above the cap on a system fee".into()));
        }
        thread::scope(|scope| {
            let answers: Vec<_> = requests
                .iter()
                .map(|(id, request)| scope.spawn(|| self.answer(*id, request)))
                .collect();
            answers.into_iter().try_for_each(|answer| {
                answer.join().map_err(|_| Error::internal("a request broke off"))?
            })
        })?;
        Ok(requests.len())
    }

    /// No oracle is named at genesis, so the committee names its own key when one is first needed.
    fn become_oracle(&self, ledger: Ledger, events: &mut Vec<Event>) -> Result<Ledger> {
        if !ledger.designated(Role::Oracle)?.is_empty() {
            return Err(Error::Unsupported(
                "the committee has named other oracles, and this node leaves the requests to them"
                    .into(),
            ));
        }
        let committee = &self.validator;
        let key = committee.key().public();
        let mut script = ScriptBuilder::new(Dialect::N3);
        script.call(
            *n3::ROLES,
            "designateAsRole",
            &[(Role::Oracle as i64).into(), Argument::Array(vec![key.as_bytes().into()])],
        );
        if self.fork.is_some() {
            let ledger = ledger.impersonating(Impersonated::EVERYONE);
            let tx = ledger.prepare_unsigned(
                &[committee.hash(), ledger.committee_account()?],
                script.finish(),
            )?;
            return self.seal(ledger, vec![tx], events);
        }
        let (tx, test_run) = ledger.prepare(committee, n3::Invocation::new(script.finish()))?;
        if test_run.execution.fault.is_some() {
            return Err(Error::Unsupported(format!(
                "votes have elected another committee, and only that can name this node's key {key} as the oracle"
            )));
        }
        self.seal(ledger, vec![tx], events)
    }

    fn answer(&self, id: u64, request: &OracleRequest) -> Result<()> {
        let fetched = fetch::fetch(&request.url, &self.allowed_urls).and_then(|body| {
            let Some(path) = request.filter.as_deref().filter(|path| !path.is_empty()) else {
                return Ok(body);
            };
            let selected = n3::filter_json(&body, path).ok_or(OracleCode::Error)?.into_bytes();
            Some(selected)
                .filter(|it| it.len() <= n3::Attribute::MAX_ORACLE_RESULT)
                .ok_or(OracleCode::ResponseTooLarge)
        });
        let (code, result) =
            fetched.map_or_else(|code| (code, Vec::new()), |result| (OracleCode::Success, result));
        self.write(|ledger, events| {
            // A revert may have taken the request back meanwhile.
            if ledger.oracle_request(id)?.as_ref() != Some(request) {
                return Ok((ledger, ()));
            }
            if code != OracleCode::Success {
                let is_refused =
                    matches!(code, OracleCode::Forbidden | OracleCode::ProtocolNotSupported);
                let advice = if is_refused { "; see --oracle-allow" } else { "" };
                events.push(Event::Warning(format!(
                    "the oracle answers {} with {code:?}{advice}",
                    request.url
                )));
            }
            let mut tx = ledger.oracle_response(id, request, code, result)?;
            if ledger.designated(Role::Oracle)? != [self.validator.key().public()]
                && self.fork.is_some()
            {
                let ledger = ledger.impersonating(Impersonated::EVERYONE);
                return Ok((self.seal(ledger, vec![tx], events)?, ()));
            }
            tx.witnesses = vec![
                Witness::default(),
                self.validator.witness(&tx.signed_data(ledger.settings().network)),
            ];
            Ok((self.seal(ledger, vec![tx], events)?, ()))
        })
    }
}
