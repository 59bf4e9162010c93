//! `warpball completions` and `warpball man`, both made from the definitions of the flags.

use super::{Cli, print};
use crate::{Error, Result};
use clap::CommandFactory;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(before_help = "Examples:
  warpball completions bash > ~/.local/share/bash-completion/completions/warpball
  warpball completions fish > ~/.config/fish/completions/warpball.fish")]
pub struct CompletionArgs {
    /// The shell
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
#[command(before_help = "Examples:
  warpball man | man -l -
  warpball man ~/.local/share/man/man1")]
pub struct ManArgs {
    /// Write warpball.1, warpball-run.1 and the rest into this folder
    folder: Option<PathBuf>,
}

pub fn completions(args: CompletionArgs) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "warpball", &mut script);
    print::result(&String::from_utf8_lossy(&script))
}

pub fn man(args: ManArgs) -> Result<()> {
    let command = for_manual(Cli::command()).mut_subcommands(for_manual).disable_help_subcommand(true);
    if let Some(folder) = args.folder {
        let written = std::fs::create_dir_all(&folder).and_then(|()| clap_mangen::generate_to(command, &folder));
        return written.map_err(|error| Error::write(&folder, error));
    }
    let mut page = Vec::new();
    clap_mangen::Man::new(command).render(&mut page).map_err(|error| Error::Failed(error.to_string()))?;
    print::result(&String::from_utf8_lossy(&page))
}

/// A manual page has no place before its name, so the examples move into the description.
fn for_manual(command: clap::Command) -> clap::Command {
    let parts = [command.get_about(), command.get_before_help()];
    let description = parts.into_iter().flatten().map(ToString::to_string).collect::<Vec<_>>().join("\n\n");
    command.long_about(description)
}
