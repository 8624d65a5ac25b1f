//! Resolves a dependency's version, as Gradle and Maven write it, to a release of the devpack.

use anyhow::{Result, bail};
use itertools::Itertools;
use pila_compiler::{Version, library::DEVPACK_RELEASES};

pub(super) fn resolve(text: &str) -> Result<Version> {
    if text.is_empty() || text.contains('$') {
        bail!(
            "pila cannot tell the devpack's release without running the build; give it with --framework VERSION"
        );
    }
    let Some(version) = find(text.trim().trim_end_matches("!!")) else {
        bail!(
            "pila does not know release {text} of neow3j's devpack; it knows {}. Choose one with --framework VERSION",
            DEVPACK_RELEASES.iter().join(", ")
        );
    };
    Ok(version)
}

fn find(text: &str) -> Option<Version> {
    let mut releases = DEVPACK_RELEASES.into_iter();
    if let Some(number) = text.strip_suffix("-SNAPSHOT") {
        // A snapshot leads up to a release, which sometimes got a higher number.
        let planned: Version = number.parse().ok()?;
        return releases.find(|&it| it >= planned).filter(|_| planned >= DEVPACK_RELEASES[0]);
    }
    if let Some(prefix) = text.strip_suffix('+') {
        return releases.rfind(|it| it.to_string().starts_with(prefix));
    }
    if ["latest.release", "latest.integration", "LATEST", "RELEASE"].contains(&text) {
        return releases.next_back();
    }
    let inner = text.trim_matches(['[', ']', '(', ')']);
    let Some((low, high)) = inner.split_once(',') else {
        return inner.parse().ok().filter(|it| DEVPACK_RELEASES.contains(it));
    };
    let bound = |text: &str| match text.trim() {
        "" => Some(None),
        major if !major.contains('.') => format!("{major}.0").parse().ok().map(Some),
        number => number.parse::<Version>().ok().map(Some),
    };
    let (low, high) = (bound(low)?, bound(high)?);
    releases.rfind(|&it| {
        low.is_none_or(|low| it > low || (it == low && text.starts_with('[')))
            && high.is_none_or(|high| it < high || (it == high && text.ends_with(']')))
    })
}

#[cfg(test)]
mod tests {
    use super::resolve;

    #[test]
    fn snapshots_wildcards_and_ranges_resolve_to_releases() {
        for (text, release) in [
            ("3.17.1", "3.17.1"),
            ("3.17.1-SNAPSHOT", "3.17.1"),
            ("3.19.4-SNAPSHOT", "3.20.0"),
            ("3.19.+", "3.19.3"),
            ("3.+", "3.24.2"),
            ("[3.15.0]", "3.15.0"),
            ("[3.14,3.18)", "3.17.1"),
            ("[3.14, 3.18.0]", "3.18.0"),
            ("[3.20,4)", "3.24.2"),
        ] {
            assert_eq!(resolve(text).unwrap().to_string(), release, "{text}");
        }
    }

    #[test]
    fn an_unknown_release_is_named_with_the_known_ones() {
        for text in ["3.13.1", "3.19.9", "3.13.0-SNAPSHOT", "3.25.0-SNAPSHOT", "2.+", "x"] {
            let message = resolve(text).unwrap_err().to_string();
            assert!(message.contains(text) && message.contains("3.14.0, 3.14.1"), "{message}");
        }
    }
}
