//! The store against a model, and against what can happen to its folder.

use std::{collections::BTreeMap, fs, path::Path};

use pila_store::{Bytes, History, Store, StoreError, View};
use tempfile::TempDir;

type Model = BTreeMap<Vec<u8>, Bytes>;

/// Short keys of few letters, so that they collide and are prefixes of each other.
fn key(random: &mut fastrand::Rng) -> Vec<u8> {
    (0..random.usize(1..5)).map(|_| [0, 1, 255][random.usize(..3)]).collect()
}

fn changes(random: &mut fastrand::Rng) -> BTreeMap<Vec<u8>, Option<Bytes>> {
    let change = |_| (key(random), random.bool().then(|| vec![7; random.usize(..3)].into()));
    (0..8).map(change).collect()
}

fn apply(model: &mut Model, changes: &BTreeMap<Vec<u8>, Option<Bytes>>) {
    for (key, value) in changes.clone() {
        match value {
            Some(value) => model.insert(key, value),
            None => model.remove(&key),
        };
    }
}

fn under(model: &Model, prefix: &[u8]) -> Model {
    model.clone().into_iter().filter(|(key, _)| key.starts_with(prefix)).collect()
}

fn contents(view: &View) -> Result<Model, StoreError> {
    view.scan(&[]).map(|entry| entry.map(|(key, value)| (key.into(), value))).collect()
}

#[test]
fn every_view_keeps_showing_its_moment() {
    let folder = TempDir::new().unwrap();
    let store = Store::open(folder.path()).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let mut model = Model::new();
    let mut kept = Vec::new();
    for round in 0..200 {
        let mut view = store.latest();
        let changes = changes(&mut random);
        apply(&mut model, &changes);
        changes.into_iter().for_each(|(key, value)| view.put(key, value));
        store.commit(view).unwrap();
        if round % 40 == 39 {
            store.sync().unwrap();
        }
        if random.bool() {
            kept.push((store.latest(), model.clone()));
        }
    }
    for (view, model) in kept {
        let key = key(&mut random);
        assert_eq!(view.get(&key).unwrap(), model.get(&key).cloned());
        let found = view.scan(&key).map(Result::unwrap).map(|(key, value)| (key.into(), value));
        assert!(found.eq(under(&model, &key)));
        for is_backwards in [false, true] {
            let step = |last: Option<&[u8]>| {
                Some(view.neighbour(&key, last, is_backwards).unwrap()?.0.into_vec())
            };
            let mut walked: Vec<_> =
                std::iter::successors(step(None), |last| step(Some(last))).collect();
            if is_backwards {
                walked.reverse();
            }
            assert!(walked.into_iter().eq(under(&model, &key).into_keys()));
        }
    }
    drop(store);
    assert_eq!(contents(&Store::open(folder.path()).unwrap().latest()).unwrap(), model);
}

#[test]
fn history_gives_every_version_and_rewinds_to_any() {
    let history = History(9);
    let mut view = View::default();
    let mut random = fastrand::Rng::with_seed(2);
    let mut versions = vec![Model::new()];
    for _ in 0..300 {
        let version = random.usize(..versions.len());
        let key = key(&mut random);
        let at = version as u64;
        assert_eq!(
            history.get(&view, &key, Some(at)).unwrap(),
            versions[version].get(&key).cloned()
        );
        assert_eq!(history.scan_at(&view, &key, at).unwrap(), under(&versions[version], &key));
        if random.u8(..30) == 0 {
            history.rewind(&mut view, at).unwrap();
            versions.truncate(version + 1);
        }
        let mut model = versions.last().unwrap().clone();
        let changes = changes(&mut random);
        apply(&mut model, &changes);
        assert_eq!(history.record(&mut view, &changes).unwrap(), versions.len() as u64);
        assert!(history.scan(&view, &[]).map(Result::unwrap).eq(model.clone()));
        versions.push(model);
    }
    history.rewind(&mut view, 0).unwrap();
    assert_eq!(contents(&view).unwrap().len(), 1, "only the version's number is left");
}

#[test]
fn readers_see_a_commit_only_once_it_is_synced() {
    let folder = TempDir::new().unwrap();
    let store = Store::open(folder.path()).unwrap();
    let mut view = store.latest();
    view.set([1], vec![2]);
    store.commit(view).unwrap();
    assert_eq!(store.synced().get(&[1]).unwrap(), None);
    store.sync().unwrap();
    assert_eq!(store.synced().get(&[1]).unwrap(), Some(vec![2].into()));
}

#[test]
fn a_temporary_store_outgrows_memory() {
    let store = Store::temporary();
    for number in 0..40 {
        let mut view = store.latest();
        view.set([number], vec![number; 500_000]);
        store.commit(view).unwrap();
    }
    let all = contents(&store.synced()).unwrap();
    assert!(all.len() == 40 && all.iter().all(|(key, value)| value[499_999] == key[0]));
}

fn filled(folder: &Path, keys: u32, size: usize) -> Model {
    let store = Store::open(folder).unwrap();
    let mut view = store.latest();
    (0..keys).for_each(|number| view.set(number.to_be_bytes(), vec![number as u8; size]));
    store.commit(view).unwrap();
    store.sync().unwrap();
    contents(&store.synced()).unwrap()
}

#[test]
fn a_second_opening_and_a_newer_format_are_refused() {
    let folder = TempDir::new().unwrap();
    let first = Store::open(folder.path()).unwrap();
    assert_eq!(Store::open(folder.path()).err(), Some(StoreError::InUse));
    drop(first);

    let path = folder.path().join("chain.db");
    let mut bytes = fs::read(&path).unwrap();
    bytes["pila store, format ".len()] = b'7';
    fs::write(&path, &bytes).unwrap();
    assert_eq!(Store::open(folder.path()).err(), Some(StoreError::NewerFormat(7)));
    assert_eq!(fs::read(&path).unwrap(), bytes);
}

#[test]
fn damage_is_an_error_or_touches_nothing_stored() {
    // The larger file is past the size that is checked whole on opening.
    for (keys, size, rounds) in [(500, 100, 150), (6_000, 3_000, 12)] {
        let folder = TempDir::new().unwrap();
        let model = filled(folder.path(), keys, size);
        let path = folder.path().join("chain.db");
        let whole = fs::read(&path).unwrap();
        let mut random = fastrand::Rng::with_seed(3);
        let mut refusals = 0;
        for round in 0..rounds {
            let mut bytes = whole.clone();
            match round % 3 {
                0 => bytes.truncate(random.usize(..whole.len()) * usize::from(round > 0)),
                1 => bytes[random.usize(..whole.len())] ^= 0x10,
                _ => bytes[512 + random.usize(..320)] ^= 1 << random.u8(..8),
            }
            fs::write(&path, &bytes).unwrap();
            match Store::open(folder.path()).and_then(|store| contents(&store.synced())) {
                Ok(found) => assert!(found == model, "round {round}"),
                Err(StoreError::Damaged(_)) => refusals += 1,
                Err(error) => panic!("round {round}: {error}"),
            }
        }
        assert!(refusals > rounds / 3);
    }
}

#[test]
fn git_ignores_a_new_folder_but_not_one_that_holds_other_files() {
    let parent = TempDir::new().unwrap();
    Store::open(&parent.path().join("new")).unwrap();
    assert_eq!(fs::read_to_string(parent.path().join("new/.gitignore")).unwrap(), "*\n");
    Store::open(parent.path()).unwrap();
    assert!(!parent.path().join(".gitignore").exists());
}

fn file_size(folder: &Path) -> u64 {
    fs::metadata(folder.join("chain.db")).unwrap().len()
}

fn write(store: &Store, changes: impl IntoIterator<Item = (Vec<u8>, Option<Bytes>)>) {
    let mut view = store.latest();
    changes.into_iter().for_each(|(key, value)| view.put(key, value));
    store.commit(view).unwrap();
    store.sync().unwrap();
}

#[test]
fn views_that_come_and_go_see_their_moment_across_many_syncs() {
    let folder = TempDir::new().unwrap();
    let store = Store::open(folder.path()).unwrap();
    let mut random = fastrand::Rng::with_seed(4);
    let mut model = Model::new();
    let mut kept = Vec::new();
    for _ in 0..300 {
        let changes = changes(&mut random);
        apply(&mut model, &changes);
        write(&store, changes);
        if random.u8(..4) == 0 {
            kept.push((store.synced(), model.clone()));
        }
        if !kept.is_empty() && random.u8(..5) == 0 {
            kept.swap_remove(random.usize(..kept.len()));
        }
        for (view, model) in &kept {
            let key = key(&mut random);
            assert_eq!(view.get(&key).unwrap(), model.get(&key).cloned());
            assert_eq!(&contents(view).unwrap(), model);
            let last = view.neighbour(&[], None, true).unwrap().map(|(key, _)| key.into_vec());
            assert_eq!(last.as_ref(), model.keys().next_back());
        }
    }
}

#[test]
fn removed_keys_give_their_space_back_while_a_scan_of_them_goes_on() {
    let folder = TempDir::new().unwrap();
    let model = filled(folder.path(), 8_000, 1_000);
    let full_size = file_size(folder.path());
    let store = Store::open(folder.path()).unwrap();
    let before = store.synced();
    let mut scan = before.scan(&[]).map(Result::unwrap);
    assert_eq!(scan.by_ref().take(10).count(), 10);

    write(&store, model.keys().skip(100).map(|key| (key.clone(), None)));
    assert!(file_size(folder.path()) < full_size / 10);
    assert!(scan.map(|(key, value)| (key.into(), value)).eq(model.clone().into_iter().skip(10)));

    write(&store, [(vec![255], Some(vec![1].into()))]);
    drop(store);
    let mut rest: Model = model.into_iter().take(100).collect();
    rest.insert(vec![255], vec![1].into());
    assert_eq!(contents(&Store::open(folder.path()).unwrap().synced()).unwrap(), rest);
}

#[test]
fn a_store_goes_on_when_its_compacted_copy_cannot_be_written() {
    let folder = TempDir::new().unwrap();
    let model = filled(folder.path(), 4_000, 1_000);
    fs::create_dir(folder.path().join("chain.new")).unwrap();
    let store = Store::open(folder.path()).unwrap();
    write(&store, model.into_keys().map(|key| (key, None)));
    write(&store, [(vec![1], Some(vec![2].into()))]);
    assert_eq!(contents(&store.synced()).unwrap(), [(vec![1], vec![2].into())].into());
}

#[test]
fn a_temporary_store_keeps_its_keys_through_a_compaction() {
    let store = Store::temporary();
    write(&store, (0..20).map(|key| (vec![key], Some(vec![key; 2_000_000].into()))));
    let before = store.latest();
    let large = (vec![99], Some(vec![99; 9_000_000].into()));
    write(&store, (1..20).map(|key| (vec![key], None)).chain([large]));
    assert!(contents(&store.latest()).unwrap().into_keys().eq([vec![0], vec![99]]));
    assert_eq!(contents(&before).unwrap().len(), 20);
}

#[test]
fn a_rewind_restores_indexes_too() {
    let (history, mut view) = (History(b'h'), Store::temporary().latest());
    for value in ["first", "second"] {
        let changes = [(b"index".to_vec(), Some(Bytes::from(value)))].into();
        history.record_with_indexes(&mut view, &changes, |_| true).unwrap();
    }
    for (version, value) in [(1, Some(Bytes::from("first"))), (0, None)] {
        history.rewind_with_indexes(&mut view, version, |_| true).unwrap();
        assert_eq!(history.get(&view, b"index", None).unwrap(), value);
    }
}
