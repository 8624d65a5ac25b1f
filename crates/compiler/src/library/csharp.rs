//! Neo's frameworks for C#, and the base library.

use pila_neo_format::Dialect;

use crate::{
    Version,
    error::{Result, fail},
};

/// The replacement for .NET's base library, which is translated along with a contract.
pub(crate) const CORE: &[u8] = include_bytes!("../../library/built/Pila.Core.dll");

/// What an assembly's name starts with if no project names it. Some releases of nccs name a contract
/// after its project, and such a name is not used for that.
pub const UNNAMED_ASSEMBLY: &str = "pila-sources";

/// A build of `Neo.SmartContract.Framework.dll`.
#[derive(Debug)]
pub struct Framework {
    /// The first release that has its names and behaviour.
    pub version: Version,
    /// The assembly, to give the C# compiler as a reference.
    pub assembly: &'static [u8],
    pub(crate) symbols: Option<&'static [u8]>,
}

macro_rules! n3 {
    ($folder:literal, $minor:literal, $patch:literal) => {
        Framework {
            version: Version::new(3, $minor, $patch),
            assembly: n3!($folder, "dll"),
            symbols: Some(n3!($folder, "pdb")),
        }
    };
    ($folder:literal, $ending:literal) => {
        include_bytes!(concat!(
            "../../library/built/n3/",
            $folder,
            "/Neo.SmartContract.Framework.",
            $ending
        ))
    };
}

/// N3's framework, newest first. A release that is not here is served by the one before it.
pub static N3_FRAMEWORKS: [Framework; 8] = [
    n3!("3.9", 9, 0),
    n3!("3.8", 8, 0),
    n3!("3.7", 7, 0),
    n3!("3.6.2", 6, 2),
    n3!("3.6", 6, 0),
    n3!("3.3", 3, 0),
    n3!("3.0.3", 0, 3),
    n3!("3.0", 0, 0),
];

static LEGACY_FRAMEWORK: Framework = Framework {
    version: Version::new(2, 0, 0),
    assembly: include_bytes!("../../library/built/legacy/Neo.SmartContract.Framework.dll"),
    symbols: None,
};

impl Framework {
    /// The releases that pila has, for messages.
    pub const KNOWN: &str = "3.0, 3.1 and 3.3 to 3.9 for N3, and 2.x for Legacy";

    /// The machine that a release is for.
    pub fn dialect_of(version: Version) -> Dialect {
        if version.major == 2 { Dialect::Legacy } else { Dialect::N3 }
    }

    /// The build for a release, by default the newest.
    pub fn of(target: Dialect, version: Option<Version>) -> Result<&'static Self> {
        let Some(version) = version else { return Ok(Self::newest(target)) };
        let build = N3_FRAMEWORKS.iter().find(|it| it.version <= version);
        match (version.major, version.minor, target, build) {
            (2, _, Dialect::Legacy, _) => Ok(&LEGACY_FRAMEWORK),
            (3, 0 | 1 | 3..=9, Dialect::N3, Some(build)) => Ok(build),
            (2, ..) => fail!("framework {version} is for Legacy, but the target is N3"),
            (3, 0 | 1 | 3..=9, ..) => {
                fail!("framework {version} is for N3, but the target is Legacy")
            }
            _ => fail!(
                "pila does not know framework {version}. It has {}; choose one with --framework",
                Self::KNOWN
            ),
        }
    }

    /// The release as `--framework` takes it.
    pub fn name(&self) -> String {
        let text = self.version.to_string();
        text.strip_suffix(".0").unwrap_or(&text).into()
    }

    fn newest(target: Dialect) -> &'static Self {
        match target {
            Dialect::N3 => &N3_FRAMEWORKS[0],
            Dialect::Legacy => &LEGACY_FRAMEWORK,
        }
    }
}

/// The newest `Neo.SmartContract.Framework.dll`, to give the C# compiler as a reference.
pub fn framework(target: Dialect) -> &'static [u8] {
    Framework::newest(target).assembly
}

/// The text of one of the framework's files, by the name that it has in debug information. Only the
/// token classes have lines there.
pub fn framework_source(document: &str) -> Option<&'static str> {
    Some(match document.strip_prefix("pila-framework/Tokens/")? {
        "TokenContract.cs" => include_str!("../../library/n3/Tokens/TokenContract.cs"),
        "Nep17Token.cs" => include_str!("../../library/n3/Tokens/Nep17Token.cs"),
        "Nep11Token.cs" => include_str!("../../library/n3/Tokens/Nep11Token.cs"),
        _ => return None,
    })
}
