//! Chooses the release of Neo's framework that C# is compiled against.

use anyhow::{Result, anyhow};
use pila_compiler::{
    Version,
    library::{Framework, N3_FRAMEWORKS},
};
use pila_neo_format::Dialect;

use super::project::Project;
use crate::{Notice, Notices, toolchains::CompilerError};

/// What the C# compiler's errors say if the source was written for an older release: a type is missing or
/// ambiguous, or a member is named that has changed since. Without one of these no older release is tried,
/// so a typing error costs one run of the compiler and not eight.
const SIGNS_OF_ANOTHER_RELEASE: [&str; 21] = [
    "CS0104",
    "CS0121",
    "CS0172",
    "CS0234",
    "CS0246",
    "CS1739",
    "'UInt160' does",
    "'UInt256' does",
    "'ContractParameterType' does",
    "CallFlags' to",
    "ContractManifest' to",
    ".Symbol",
    ".Decimals",
    "TotalSupply",
    "Validate()",
    "Enter()",
    "'Notify'",
    "'Refuel'",
    "'keccak256'",
    "'ripemd160'",
    "Payable",
];

/// The highest release that the projects name, which is the one that NuGet would give them all.
pub(super) fn named_by(projects: &[Project]) -> Result<Option<Version>> {
    let written = projects.iter().filter_map(|project| project.framework.as_deref());
    written.map(parse).try_fold(None, |highest, version| Ok(highest.max(version?)))
}

/// The release that a NuGet version stands for: of a range the lowest, and of a wildcard the highest.
fn parse(written: &str) -> Result<Option<Version>> {
    let lowest =
        written.trim_matches(['[', ']', '(', ')', ' ']).split(',').next().unwrap_or_default();
    let (number, label) = lowest.trim().split_once('-').unwrap_or((lowest.trim(), ""));
    if ["", "*", "3.*"].contains(&number) {
        return Ok(None);
    }
    let version: Option<Version> = number.replace('*', "999").parse().ok();
    // The previews and candidates before N3's first release had other APIs.
    let version = version.filter(|&it| label.is_empty() || it != Version::new(3, 0, 0));
    version.map(Some).ok_or_else(|| {
        anyhow!(
            "the project names framework {written}, which pila does not know. It has {}; choose one with --framework",
            Framework::KNOWN
        )
    })
}

/// Compiles with the newest release under which the sources have no error.
pub(super) fn newest_that_fits<T>(
    target: Dialect,
    compile: impl Fn(&'static Framework) -> Result<T>,
    notices: &Notices,
) -> Result<(&'static Framework, T)> {
    let newest = Framework::of(target, None)?;
    let mut error = match compile(newest) {
        Ok(built) => return Ok((newest, built)),
        Err(error) => error.downcast::<CompilerError>()?,
    };
    if let Some(advice) = other_machine(&error.output, target) {
        error.output += &format!("note: this seems to be written {advice}");
        return Err(error.into());
    }
    if target == Dialect::Legacy || !suggests_another(&error) {
        return Err(error.into());
    }
    for older in &N3_FRAMEWORKS[1..] {
        let release = older.name();
        match compile(older).map_err(anyhow::Error::downcast::<CompilerError>) {
            Ok(built) => {
                notices.push(Notice::Note(format!(
                    "the source compiles with framework {release} and no newer one, so that was used; --framework names another"
                )));
                return Ok((older, built));
            }
            // What is left is the source's own errors, which the newer releases' would only hide.
            Err(Ok(mut error)) if !suggests_another(&error) => {
                error.output +=
                    &format!("note: the source seems to be written for framework {release}");
                return Err(error.into());
            }
            Err(Ok(_)) => {}
            Err(Err(other)) => return Err(other),
        }
    }
    Err(error.into())
}

fn suggests_another(error: &CompilerError) -> bool {
    SIGNS_OF_ANOTHER_RELEASE.iter().any(|sign| error.output.contains(sign))
}

/// The two frameworks have one name, so the wrong target shows only as a namespace that is missing.
fn other_machine(errors: &str, target: Dialect) -> Option<&'static str> {
    let (telltales, advice): (&[&str], _) = match target {
        Dialect::N3 => (
            &["'Neo'", "'System'"],
            "for Legacy: give `compile` --target legacy, and other commands --vm legacy",
        ),
        Dialect::Legacy => (&["'Attributes'", "'Native'"], "for N3, but the target is Legacy"),
    };
    let tells = |line: &str| {
        line.contains("CS0234")
            && line.contains("'Neo.SmartContract.Framework")
            && telltales.iter().any(|it| line.contains(it))
    };
    errors.lines().any(tells).then_some(advice)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nuget_version_stands_for_the_release_that_nuget_would_take() {
        let build = |written| {
            Framework::of(Dialect::N3, parse(written).unwrap()).unwrap().version.to_string()
        };
        assert_eq!(build("3.1.0"), "3.0.3");
        assert_eq!(build("3.7.4.1"), "3.7.0");
        assert_eq!(build("3.6.*"), "3.6.2");
        assert_eq!(build("[3.6.0]"), "3.6.0");
        assert_eq!(build("[3.5.0, 4.0)"), "3.3.0");
        assert_eq!(build("3.8.1-CI00012"), "3.8.0");
        assert_eq!(build("3.*"), "3.9.0");
    }

    #[test]
    fn a_version_from_before_the_release_is_named_with_those_that_are_known() {
        let message = parse("3.0.0-rc1").unwrap_err().to_string();
        assert!(message.contains("3.0.0-rc1") && message.contains(Framework::KNOWN), "{message}");
    }
}
