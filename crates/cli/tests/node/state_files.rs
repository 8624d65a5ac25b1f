//! `--state` and `--dump-state`.

use std::{fs, process::Command, thread, time::Duration};

use serde_json::{Value, json};

use crate::{COUNTER, COUNTER_CODE, assert_refused, folder, running::Running};

fn stop(mut node: Running) {
    Command::new("sh").args(["-c", &format!("kill {}", node.child.id())]).status().unwrap();
    assert!(node.child.wait().unwrap().success());
}

#[test]
fn a_chain_goes_on_from_the_state_that_was_dumped_as_it_stopped() {
    let folder = folder();
    fs::create_dir(folder.path().join("kept")).unwrap();
    for count in 1..=3 {
        let node = Running::anvil(folder.path(), &["--state", "kept"]);
        node.ask("anvil_setCode", json!([COUNTER, COUNTER_CODE]));
        assert_eq!(node.count(), count);
        assert_eq!(node.ask("eth_blockNumber", json!([])), format!("{count:#x}"));
        stop(node);
    }
    let names = fs::read_dir(folder.path().join("kept")).unwrap().map(|it| it.unwrap().file_name());
    assert_eq!(names.collect::<Vec<_>>(), ["state.json"]);
}

#[test]
fn a_durable_chain_that_is_ahead_of_its_own_dump_is_resumed() {
    let folder = folder();
    let start = || Running::start(folder.path(), &["--state", "state.json"]);
    let node = start();
    node.ask("anvil_setCode", json!([COUNTER, COUNTER_CODE]));
    node.count();
    stop(node);
    assert_eq!(start().count(), 2);
    assert_eq!(start().count(), 3);
}

#[test]
fn the_file_is_whole_at_any_time() {
    let folder = folder();
    let node =
        Running::anvil(folder.path(), &["--dump-state", "s.json", "-s", "0.001", "-b", "0.001"]);
    let mut best = 0;
    while best < 50 {
        thread::sleep(Duration::from_millis(1));
        if let Ok(text) = fs::read_to_string(folder.path().join("s.json")) {
            best = text.parse::<Value>().unwrap()["best_block_number"].as_u64().unwrap();
        }
    }
    drop(node);
}

#[test]
fn a_file_that_cannot_be_read_or_written_stops_the_start_and_is_kept() {
    let folder = folder();
    let here = folder.path();
    fs::write(here.join("cut.json"), r#"{"accounts":{"#).unwrap();
    assert_refused(here, &["anvil", "--port", "0", "--state", "cut.json"], "failed to decode");
    assert_eq!(fs::read_to_string(here.join("cut.json")).unwrap(), r#"{"accounts":{"#);
    assert_refused(here, &["anvil", "--port", "0", "--dump-state", "cut.json/x"], "cannot dump");
}
