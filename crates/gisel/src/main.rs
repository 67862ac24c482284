//! The `gisel` command.

fn main() -> std::process::ExitCode {
    gisel::cli::main()
}
