//! The `warpball` command.

fn main() -> std::process::ExitCode {
    warpball::cli::main(std::env::args_os().collect()).into()
}
