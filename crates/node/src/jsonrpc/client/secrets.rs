//! Striking a client's secrets out of what a node says, since providers repeat URLs and headers in their errors.
//!
//! A key may be anywhere in a URL, so all of it counts as secret but the scheme, the port, the names of its query's
//! parameters and the last two labels of its host.

use std::collections::HashSet;

use base64::{Engine, prelude::BASE64_STANDARD};
use percent_encoding::percent_decode_str;
use serde_json::Value;
use ureq::http::{HeaderMap, Uri};

use super::websocket::basic_credentials;
use crate::jsonrpc::ip_address;

const STRUCK: &str = "***";

/// Any run of this many bytes of a secret is struck, which covers a key that is cut short or escaped.
const RUN: usize = 8;
/// A secret of this length does not occur in a result by chance.
const KEY_LENGTH: usize = 16;

#[derive(Default)]
pub(super) struct Secrets {
    /// In lower case.
    runs: HashSet<Vec<u8>>,
    /// Secrets shorter than a run, in lower case. They are struck only as whole words, or `/eth` would garble
    /// `eth_call`.
    short: HashSet<String>,
    keys: Vec<String>,
}

/// A URL with every part that may be a key struck out.
pub(super) fn without_keys(url: &str) -> String {
    let Ok(uri) = url.parse::<Uri>() else { return STRUCK.to_owned() };
    let host = uri.host().unwrap_or_default();
    let domain = host.rmatch_indices('.').nth(1).filter(|_| ip_address(host).is_none());
    let host = domain.map_or(host.to_owned(), |(at, _)| format!("{STRUCK}{}", &host[at..]));
    let port = uri.port().map(|port| format!(":{port}")).unwrap_or_default();
    let has_rest = uri.path().len() > 1 || uri.query().is_some();
    let rest = if has_rest { format!("/{STRUCK}") } else { String::new() };
    format!("{}://{host}{port}{rest}", uri.scheme_str().unwrap_or_default())
}

impl Secrets {
    pub(super) fn new<'a>(urls: impl Iterator<Item = &'a str>, headers: &HeaderMap) -> Self {
        let mut secrets = Self::default();
        for uri in urls.filter_map(|url| url.parse::<Uri>().ok()) {
            if let Some((user_info, _)) =
                uri.authority().and_then(|it| it.as_str().rsplit_once('@'))
            {
                secrets.add(&basic_credentials(user_info));
                user_info.split(':').for_each(|part| secrets.add(part));
            }
            if let Some(host) = uri.host().filter(|host| ip_address(host).is_none()) {
                host.rsplit('.').skip(2).for_each(|label| secrets.add_to_struck(label));
            }
            uri.path().split('/').for_each(|segment| secrets.add(segment));
            for parameter in uri.query().unwrap_or_default().split('&') {
                secrets.add(parameter.split_once('=').map_or(parameter, |(_, value)| value));
            }
        }
        for value in headers.values().filter_map(|value| value.to_str().ok()) {
            secrets.add_to_struck(value);
            value.split([' ', ',', ';', '=']).for_each(|part| secrets.add(part));
            if let Some(decoded) =
                value.strip_prefix("Basic ").and_then(|it| BASE64_STANDARD.decode(it).ok())
            {
                String::from_utf8_lossy(&decoded).split(':').for_each(|part| secrets.add(part));
            }
        }
        secrets
    }

    fn add(&mut self, secret: &str) {
        self.add_to_struck(secret);
        self.add_to_struck(&percent_decode_str(secret).decode_utf8_lossy());
        // An address or a hash in a URL may well be in a result too, and a few hex digits may be in any code.
        let is_hex = secret.bytes().all(|byte| byte.is_ascii_hexdigit());
        let least = if is_hex { 2 * KEY_LENGTH } else { KEY_LENGTH };
        if secret.len() >= least && !secret.starts_with("0x") {
            self.keys.push(secret.to_owned());
        }
    }

    fn add_to_struck(&mut self, secret: &str) {
        let secret = secret.to_ascii_lowercase();
        self.runs.extend(secret.as_bytes().windows(RUN).map(<[u8]>::to_vec));
        if (1..RUN).contains(&secret.len()) {
            self.short.insert(secret);
        }
    }

    pub(super) fn has_key_in(&self, text: &str) -> bool {
        self.keys.iter().any(|key| text.contains(key))
    }

    pub(super) fn strike_from(&self, text: &str) -> String {
        let lower = text.to_ascii_lowercase();
        let bytes = lower.as_bytes();
        let mut is_secret = vec![false; bytes.len()];
        for (at, _) in bytes.windows(RUN).enumerate().filter(|(_, run)| self.runs.contains(*run)) {
            is_secret[at..at + RUN].fill(true);
        }
        let is_in_word =
            |at: usize| bytes.get(at).is_some_and(|it| it.is_ascii_alphanumeric() || *it == b'_');
        for (at, word) in self.short.iter().flat_map(|word| lower.match_indices(word.as_str())) {
            let follows_escape = at >= 3 && bytes[at - 3] == b'%';
            if (follows_escape || !is_in_word(at.wrapping_sub(1))) && !is_in_word(at + word.len()) {
                is_secret[at..at + word.len()].fill(true);
            }
        }
        let mut struck = String::new();
        for (at, character) in text.char_indices() {
            if !is_secret[at] {
                struck.push(character);
            } else if at == 0 || !is_secret[at - 1] {
                struck += STRUCK;
            }
        }
        struck
    }

    pub(super) fn strike_from_json(&self, value: Value) -> Value {
        match value {
            Value::String(text) => self.strike_from(&text).into(),
            Value::Number(number) if self.strike_from(&number.to_string()).contains(STRUCK) => {
                STRUCK.into()
            }
            Value::Array(items) => {
                items.into_iter().map(|item| self.strike_from_json(item)).collect()
            }
            Value::Object(fields) => {
                let field = |(name, value): (String, _)| {
                    (self.strike_from(&name), self.strike_from_json(value))
                };
                fields.into_iter().map(field).collect()
            }
            other => other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_is_struck_in_any_form_and_other_words_stay() {
        let url =
            "https://me:p%40ss@my-node.example.org/eth/AbCdEf0123456789?token=t0k&bare-secret";
        let headers =
            [(ureq::http::header::AUTHORIZATION, "Bearer jwt.value.here".parse().unwrap())];
        let secrets = Secrets::new([url].into_iter(), &headers.into_iter().collect());
        for (said, struck) in [
            (url, "https://***:***@***.example.org/***/***?token=***&***"),
            ("key abcdef01… is over its quota", "key ***… is over its quota"),
            ("bad password p@ss, or bWU6cEBzcw==", "bad password ***, or ***"),
            ("%2Feth%3Ftoken%3Dt0k", "%2F***%3Ftoken%3D***"),
            ("jwt.value.here expired", "*** expired"),
            ("the method eth_call took some time", "the method eth_call took some time"),
        ] {
            assert_eq!(secrets.strike_from(said), struck);
        }
        assert_eq!(without_keys(url), "https://***.example.org/***");
        assert_eq!(without_keys("ws://127.0.0.1:8545/"), "ws://127.0.0.1:8545");
    }
}
