//! `warpball convert`: from one state format to another, with no defaults filled in and no overlaps repaired.

use super::print;
use super::progress::Console;
use crate::error::refuse;
use crate::files::{Claim, Claims, paths};
use crate::formats::{self, Format, Frame, ReadOptions, TrajectoryWriter};
use crate::run::{format_of, is_checkpoint};
use crate::{Error, Result};
use std::collections::HashSet;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  warpball convert config.xml.bz2 start.gsd
  warpball convert melt.dump first.csv --frame 0
  warpball convert run.gsd run.xyz --all-frames";

#[derive(clap::Args)]
#[command(before_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Args {
    /// A state file, which may be compressed
    input: PathBuf,
    /// The file to write, or - for stdout; the extension picks the format, and .gz, .bz2 or .zst after it compresses
    output: PathBuf,
    /// The input's format [default: told from its content]
    #[arg(long, alias = "from", ignore_case = true, value_parser = super::flags::choice::<Format>(Format::choices))]
    format: Option<Format>,
    /// The output's format, whatever its extension
    #[arg(long, alias = "to", value_name = "FORMAT", ignore_case = true, value_parser = super::flags::choice::<Format>(Format::choices), hide_possible_values = true)]
    output_format: Option<Format>,
    /// Which frame, from 0, or from the end if negative [default: the last]
    #[arg(long, value_name = "N")]
    frame: Option<i64>,
    /// The columns of a table, in place of any header, such as x,y,z,radius. _ leaves one out
    #[arg(long, value_name = "NAMES", value_delimiter = ',', action = clap::ArgAction::Set)]
    columns: Vec<String>,
    /// Convert the whole trajectory
    #[arg(long, conflicts_with = "frame")]
    all_frames: bool,
    /// Allow an existing output to be replaced
    #[arg(long)]
    force: bool,
}

pub fn convert(mut args: Args) -> Result<()> {
    if is_checkpoint(&args.input) {
        refuse!(
            "{} is a checkpoint, not a state file: `warpball resume` it with --output, and with --time set to the time \
             that it has reached",
            args.input.display()
        );
    }
    args.output = paths::output(args.output);
    let format = format_of(&args.output, args.output_format)?;
    let claims = Claims::of(&[Claim::new("output", &args.output, args.force)], &[&args.input])?;
    let done = if args.all_frames { every_frame(&args, format, &claims) } else { one_frame(&args, format, &claims) }?;
    let line = format!("wrote {} as {format}: {done}\n", args.output.display());
    print::summary(&line, print::is_stdout(&args.output))
}

fn notes(frame: &Frame, format: Format) -> Result<Vec<String>> {
    Ok([frame.notes.clone(), formats::losses(format, frame)?].concat())
}

fn one_frame(args: &Args, format: Format, claims: &Claims) -> Result<String> {
    let frame =
        formats::read_named(&args.input, ReadOptions { format: args.format, frame: args.frame }, &args.columns)?;
    Console::new(false).notes(notes(&frame, format)?);
    claims.commit(formats::stage(&args.output, format, &frame)?)?;
    Ok(describe(&frame))
}

fn every_frame(args: &Args, format: Format, claims: &Claims) -> Result<String> {
    TrajectoryWriter::check(&args.output, format)?;
    let mut frames = formats::read_all_named(&args.input, args.format, &args.columns)?;
    // An old output is touched only once the input has proved readable.
    let first =
        frames.next().unwrap_or_else(|| Err(Error::setting(format!("{} holds no frame", args.input.display()))))?;
    notes(&first, format)?;
    let filled_in = formats::filled_in(format, &first);
    claims.check_untouched(&args.output)?;
    let mut writer = TrajectoryWriter::create(&args.output, format)?;
    let (mut console, mut said, mut last) = (Console::new(false), HashSet::new(), String::new());
    for (index, frame) in std::iter::once(Ok(first)).chain(frames).enumerate() {
        let frame = frame.inspect_err(|_| console.notes([format!("the output holds the first {index} frames")]))?;
        console.notes(
            notes(&frame, format)?
                .into_iter()
                .chain(filled_in(&frame))
                .chain(writer.note(&frame))
                .filter(|note| said.insert(note.clone())),
        );
        writer.append(&frame)?;
        last = describe(&frame);
    }
    Ok(format!("{} frames, the last of {last}", writer.sync()?.frames))
}

/// The figures by which a user can tell that the input was understood.
fn describe(frame: &Frame) -> String {
    let mut text = format!("{} {}", frame.count(), if frame.dim == 2 { "disks" } else { "spheres" });
    text += &frame.lengths.map_or(", no box".into(), |lengths| format!(", box {:?}", &lengths[..frame.dim]));
    if let Some(velocities) = &frame.velocities {
        let doubled =
            |(ball, velocity): (usize, &[f64; 3])| frame.mass(ball) * velocity.iter().map(|v| v * v).sum::<f64>();
        text += &format!(", kinetic energy {:?}", 0.5 * velocities.iter().enumerate().map(doubled).sum::<f64>().abs());
    }
    text
}
