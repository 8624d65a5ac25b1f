//! What the fuzz targets share: seeding a corpus, and cutting an input into parts.

use std::{
    fs,
    path::{Path, PathBuf},
};

/// Parts an input. It is rare in code and in text, and a fuzzer finds it among the seeds.
const SEPARATOR: &[u8] = b"\xfe\xfe|\xfe";

fn folder() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Writes `seeds` into the target's corpus, unless an earlier run has left inputs there.
pub fn seed_corpus(target: &str, seeds: impl FnOnce() -> Vec<Vec<u8>>) {
    let corpus = folder().join("corpus").join(target);
    fs::create_dir_all(&corpus).expect("the corpus can be made");
    if fs::read_dir(&corpus).expect("the corpus can be listed").next().is_none() {
        for (number, seed) in seeds().iter().enumerate() {
            fs::write(corpus.join(format!("seed-{number}")), seed).expect("a seed can be written");
        }
    }
}

/// The contents of a file, by its path from the repository's root.
pub fn repository_file(path: impl AsRef<Path>) -> Vec<u8> {
    let path = folder().join("..").join(path);
    fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// The files in a folder of the repository whose names end with `suffix`, in order of name.
pub fn repository_paths(path: &str, suffix: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder().join("..").join(path)).expect("the folder can be listed");
    let mut paths: Vec<_> = entries.map(|entry| entry.expect("it can be listed").path()).collect();
    paths.retain(|path| path.to_string_lossy().ends_with(suffix));
    paths.sort();
    assert!(!paths.is_empty(), "{path} has no *{suffix}");
    paths
}

/// The contents of the files that [`repository_paths`] finds.
pub fn repository_files(path: &str, suffix: &str) -> Vec<Vec<u8>> {
    repository_paths(path, suffix).iter().map(repository_file).collect()
}

/// Cuts `input` into `N` parts. Those that it lacks are empty.
pub fn split<const N: usize>(mut input: &[u8]) -> [&[u8]; N] {
    std::array::from_fn(|_| {
        let end = input.windows(SEPARATOR.len()).position(|window| window == SEPARATOR);
        let (part, rest) = input.split_at(end.unwrap_or(input.len()));
        input = rest.get(SEPARATOR.len()..).unwrap_or_default();
        part
    })
}

/// The inverse of [`split`].
pub fn join(parts: &[&[u8]]) -> Vec<u8> {
    parts.join(SEPARATOR)
}
