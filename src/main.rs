//! The `warpball` command.

fn main() -> std::process::ExitCode {
    warpball::cli::main()
}
