//! `pila cluster`, and `pila node` in a cluster's folder.

mod init;
pub(crate) mod node;
mod status;
mod up;

use anyhow::Result;

use crate::{Status, args::cluster::ClusterCommand, print::Stream};

pub(crate) fn run(command: ClusterCommand, out: &mut Stream) -> Result<Status> {
    match command {
        ClusterCommand::Init(args) => init::cluster(&args, out),
        ClusterCommand::Follow(args) => init::follower(&args, out),
        ClusterCommand::Up(args) => up::run(&args, out),
        ClusterCommand::Status(args) => status::run(&args, out),
    }
}
