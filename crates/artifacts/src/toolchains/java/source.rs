//! What can be told of a Java source without compiling it.

use std::{
    collections::HashSet,
    ops::Range,
    path::{Path, PathBuf},
};

use anyhow::Result;
use itertools::Itertools;
use pila_compiler::library::MANIFEST_ANNOTATIONS;
use walkdir::{DirEntry, WalkDir};

use super::{
    project::build_file_in,
    tokens::{Language, Token::*, tokens},
};
use crate::files::{decode, extension, read_bytes};

/// The Java sources below a folder, without tests, hidden files and what a build has written.
pub(super) fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_skipped = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let parent = entry.path().parent().unwrap_or(entry.path());
        name.starts_with('.')
            || ["node_modules", "buildSrc", "module-info.java", "package-info.java"]
                .contains(&&*name)
            || (name == "test" && parent.ends_with("src"))
            || (["build", "target"].contains(&&*name) && build_file_in(parent).is_some())
    };
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    walk.filter_entry(move |entry| entry.depth() == 0 || !is_skipped(entry))
        .flatten()
        .filter(|entry| entry.file_type().is_file() && extension(entry.path()) == "java")
        .map(DirEntry::into_path)
}

struct Import {
    /// The dotted name, which may end in `*`.
    name: String,
    range: Range<usize>,
}

#[derive(Default)]
pub(super) struct Source {
    pub path: PathBuf,
    /// The text as UTF-8 with no byte-order mark, which `javac` would take for a stray character.
    bytes: Vec<u8>,
    pub package: String,
    imports: Vec<Import>,
    /// The names of its top-level classes.
    pub classes: Vec<String>,
    /// The words of all but its package and imports.
    words: HashSet<String>,
    /// Whether a top-level class has an annotation that fills a manifest.
    pub has_manifest: bool,
    /// Whether it has `@OnDeployment` or one of its kind.
    pub has_callback: bool,
    has_main: bool,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = read_bytes(path)?;
        let text = decode(&bytes);
        if encoding_rs::Encoding::for_bom(&bytes).is_some() {
            bytes = text.clone().into_bytes();
        }
        let mut source = Self { path: path.into(), bytes, ..Self::default() };
        source.scan(&text);
        // Other libraries have annotations of the same names, such as JUnit's `@DisplayName`.
        source.has_manifest &= source.uses_devpack();
        source.has_callback &= source.uses_devpack();
        Ok(source)
    }

    fn scan(&mut self, text: &str) {
        let mut all = tokens(text, Language::Java);
        all.retain(|it| it.1 != Sign('\n'));
        let mut depth = 0_usize;
        let mut rest = &all[..];
        while let [(start, token), after @ ..] = rest {
            rest = after;
            let next = |skipped: usize| after.get(skipped).map(|it| it.1);
            match *token {
                Word(keyword @ ("package" | "import")) if depth == 0 => {
                    let length = after.iter().take_while(|it| it.1 != Sign(';')).count();
                    let parts = after[..length].iter().filter_map(|it| match it.1 {
                        Word(part) if part != "static" => Some(part),
                        Sign('*') => Some("*"),
                        _ => None,
                    });
                    let name = parts.collect_vec().join(".");
                    rest = &after[length..];
                    match rest.first() {
                        _ if keyword == "package" => self.package = name,
                        Some((end, _)) => {
                            self.imports.push(Import { name, range: *start..end + 1 })
                        }
                        None => {}
                    }
                }
                Sign('{' | '(') => depth += 1,
                Sign('}' | ')') => depth = depth.saturating_sub(1),
                Sign('@') => {
                    let qualifiers =
                        after.chunks(2).take_while(|it| matches!(it, [_, (_, Sign('.'))]));
                    let at = 2 * qualifiers.count();
                    let name = next(at).and_then(|it| it.text()).unwrap_or_default();
                    self.has_manifest |= depth == 0 && MANIFEST_ANNOTATIONS.contains(&name);
                    self.has_callback |= name.starts_with("On");
                }
                Word(word) => {
                    if depth == 0 && matches!(word, "class" | "interface" | "enum" | "record") {
                        self.classes.extend(next(0).and_then(|it| it.text()).map(String::from));
                    }
                    self.has_main |= [Some(*token), next(0), next(1)]
                        == [Word("void"), Word("main"), Sign('(')].map(Some)
                        && [next(2), next(3)].contains(&Some(Word("String")));
                    self.words.insert(word.into());
                }
                _ => {}
            }
        }
    }

    /// The qualified name of the class that the file is named after.
    pub fn class_name(&self) -> String {
        self.class_path().replace('/', ".")
    }

    /// Where that class belongs below the root of the packages, without an extension.
    pub fn class_path(&self) -> String {
        let name = self.path.file_stem().unwrap_or_default().to_string_lossy();
        self.package.split('.').filter(|it| !it.is_empty()).chain([&*name]).join("/")
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    pub fn uses_devpack(&self) -> bool {
        self.imports.iter().any(|it| it.name.starts_with("io.neow3j.devpack."))
            || self.mentions("devpack")
    }

    /// Whether it is a program, or needs a library that no contract can use. `has_package` tells the
    /// packages of the other sources.
    pub fn is_off_chain(&self, has_package: impl Fn(&str) -> bool) -> bool {
        let mut used = self.imports.iter().filter(|it| self.mentions(it.last_part()));
        self.has_main || used.any(|it| !it.is_found(&has_package))
    }

    /// The text without its unused imports, and without wildcards for packages that are not there.
    /// Such lines often name the SDK or another library, which `javac` is not given.
    pub fn for_javac(&self, has_package: impl Fn(&str) -> bool) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        // The ranges are those of the decoded text.
        if str::from_utf8(&bytes).is_ok() {
            let idle = self.imports.iter().filter(|it| !self.mentions(it.last_part()));
            for import in idle.filter(|it| !it.is_found(&has_package)) {
                let line = bytes[import.range.clone()].iter_mut();
                line.filter(|it| !it.is_ascii_whitespace()).for_each(|it| *it = b' ');
            }
        }
        bytes
    }
}

impl Import {
    fn last_part(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or_default()
    }

    /// Whether it is of the JDK, of the devpack, or of a package of the sources.
    fn is_found(&self, has_package: impl Fn(&str) -> bool) -> bool {
        const PROVIDED: [&str; 5] = [
            "java.",
            "io.neow3j.devpack.",
            "io.neow3j.script.OpCode",
            "io.neow3j.script.InteropService",
            "io.neow3j.types.StackItemType",
        ];
        // By custom a package ends before the first name with a capital.
        let is_in_package = |part: &&str| *part != "*" && !part.starts_with(char::is_uppercase);
        let package = self.name.split('.').take_while(is_in_package).join(".");
        let outer = self.name.rsplit_once('.').unwrap_or_default().0;
        PROVIDED.iter().any(|it| self.name.starts_with(it))
            || self.name == "io.neow3j.script.*"
            || has_package(&package)
            || has_package(outer)
    }
}
