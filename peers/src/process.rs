//! A node's process, and what Linux tells of it.

use std::{
    fs,
    io::{self, BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use anyhow::{Context, Result};
use nix::{time::ClockId, unistd::Pid};

/// Is killed when dropped.
pub(crate) struct Process(pub Child);

impl Process {
    /// Starts a node on a free port, and gives the address that it prints after `announcement`.
    pub(crate) fn start(
        program: &Path,
        args: &[&str],
        announcement: &str,
    ) -> Result<(Self, String)> {
        let mut process = Self(
            Command::new(program)
                .args(args)
                .args(["--port", "0"])
                .stdout(Stdio::piped())
                .spawn()?,
        );
        let mut out = BufReader::new(process.0.stdout.take().context("it has no output")?);
        let address = (&mut out)
            .lines()
            .find_map(|line| Some(line.ok()?.strip_prefix(announcement)?.to_owned()));
        thread::spawn(move || io::copy(&mut out, &mut io::sink()));
        Ok((process, address.context("it never listened")?))
    }

    /// User and system time of all its threads.
    pub(crate) fn cpu_microseconds(&self) -> Result<f64> {
        let clock = ClockId::pid_cpu_clock_id(Pid::from_raw(self.0.id().try_into()?))?;
        Ok(Duration::from(clock.now()?).as_secs_f64() * 1e6)
    }

    pub(crate) fn peak_mebibytes(&self) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0.id()))?;
        let peak = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
        Ok(peak.context("no peak memory")?.parse::<f64>()? / 1024.0)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}
