//! The `pila` command.

fn main() -> std::process::ExitCode {
    pila::run(std::env::args_os().collect()).into()
}
