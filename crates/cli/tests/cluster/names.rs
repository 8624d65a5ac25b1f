//! A cluster on a machine that has no name server.

use std::{fs, process::Command};

use super::*;

#[test]
#[ignore = "needs unshare, and the right to make namespaces"]
fn nodes_start_and_find_each_other_by_the_hosts_file_with_an_empty_resolv_conf() {
    let mut net = Net::init(2, &[]);
    let here = net.dir.path().to_owned();
    fs::write(here.join("resolv.conf"), "").unwrap();
    fs::write(here.join("hosts"), "127.0.0.1 one.test\n").unwrap();
    for validator in 0..2 {
        let folder = net.folder(&format!("node{validator}"));
        let mut settings: Value =
            serde_json::from_slice(&fs::read(folder.join("cluster.json")).unwrap()).unwrap();
        for peer in settings["peers"].as_object_mut().unwrap().values_mut() {
            *peer = peer.as_str().unwrap().replace("127.0.0.1", "one.test").into();
        }
        fs::write(folder.join("cluster.json"), settings.to_string()).unwrap();

        // The mounts are seen only by this node.
        let script = r#"mount --bind resolv.conf /etc/resolv.conf && mount --bind hosts /etc/hosts && exec "$@""#;
        let mut command = Command::new("unshare");
        command.args([
            "--map-root-user",
            "--mount",
            "sh",
            "-c",
            script,
            "sh",
            PILA,
            "node",
            "--data",
        ]);
        command.arg(folder).current_dir(&here);
        net.nodes[validator] =
            Some(Node::spawn(command, here.join(format!("node{validator}.log"))));
    }
    net.running().for_each(|node| node.wait_to_print("Voting from block"));
    until("a block", || (net.node(1).height() > 0).then_some(()));
}
