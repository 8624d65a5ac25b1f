//! The `pila` command.

fn main() -> std::process::ExitCode {
    pila::main()
}
