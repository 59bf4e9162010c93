//! The flags that let others watch a run.

use crate::live::{Dis, Hla, Options};
use crate::scenario::PerAxis;
use crate::{Error, Result};
use clap::Args;

#[derive(Args)]
#[command(next_help_heading = "Watching")]
pub struct WatchFlags {
    /// The viewer's port [default: any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// The viewer's address. Only this machine can reach the default [default: 127.0.0.1]
    #[arg(long, value_name = "HOST")]
    bind: Option<String>,
    /// Start no browser
    #[arg(long)]
    pub no_open: bool,
    /// Simulate no more than this much time in a real second [default: 1 with --dis or --hla]
    #[arg(long, value_name = "T", value_parser = positive)]
    pace: Option<f64>,
    /// Send IEEE 1278.1 Entity State PDUs to this address, over UDP
    #[arg(long, value_name = "HOST:PORT")]
    dis: Option<String>,
    /// The error of a listener's extrapolation at which a PDU is sent [default: a tenth of a radius]
    #[arg(long, value_name = "LENGTH", requires = "dis", value_parser = positive)]
    dis_threshold: Option<f64>,
    /// The metres in a unit of length [default: 1]
    #[arg(long, value_name = "METRES", requires = "dis", value_parser = positive)]
    dis_scale: Option<f64>,
    /// Where the box's first corner is on Earth, in degrees and metres [default: 0,0,0]
    #[arg(long, value_name = "LAT,LON[,HEIGHT]", requires = "dis", value_parser = place, allow_hyphen_values = true)]
    dis_origin: Option<[f64; 3]>,
    /// The exercise's number [default: 1]
    #[arg(long, value_name = "N", requires = "dis", value_parser = clap::value_parser!(u8).range(1..))]
    dis_exercise: Option<u8>,
    /// The site's number, which is the first part of every entity's id [default: 1]
    #[arg(long, value_name = "N", requires = "dis", value_parser = clap::value_parser!(u16).range(1..=65_534))]
    dis_site: Option<u16>,
    /// Publish the run in this HLA federation, and take its decisions. It needs the cargo feature `hla`
    #[arg(long, value_name = "FEDERATION", requires = "hla_rti")]
    hla: Option<String>,
    /// Where the RTI is, as its local settings designator, such as rti://127.0.0.1:14321
    #[arg(long, value_name = "ADDRESS", requires = "hla", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    hla_rti: Option<String>,
    /// The error of a federate's extrapolation at which an object is updated [default: a tenth of a radius]
    #[arg(long, value_name = "LENGTH", requires = "hla", value_parser = positive)]
    hla_threshold: Option<f64>,
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value| (1e-40..=1e40).contains(value)).ok_or("give a number above 0")
}

fn place(text: &str) -> Result<[f64; 3], &'static str> {
    let place = match text.parse::<PerAxis<f64>>().map_or(Vec::new(), |values| values.0)[..] {
        [latitude, longitude] => Some([latitude, longitude, 0.0]),
        [latitude, longitude, height] => Some([latitude, longitude, height]),
        _ => None,
    };
    let is_on_earth = |place: &[f64; 3]| place.iter().zip([90.0, 180.0, 1e9]).all(|(value, most)| value.abs() <= most);
    place
        .filter(is_on_earth)
        .ok_or("give a latitude from -90 to 90 and a longitude from -180 to 180, such as 54.4,18.6")
}

impl WatchFlags {
    /// `None` if nobody is to watch.
    pub fn options(self, serves: bool) -> Result<Option<Options>> {
        if !serves && (self.port.is_some() || self.bind.is_some()) {
            return Err(Error::setting("--port and --bind are the viewer's: add --serve"));
        }
        let dis = self.dis.map(|address| Dis {
            address,
            origin: self.dis_origin.unwrap_or_default(),
            metres: self.dis_scale.unwrap_or(1.0),
            threshold: self.dis_threshold,
            exercise: self.dis_exercise.unwrap_or(1),
            site: self.dis_site.unwrap_or(1),
        });
        let hla = self.hla.zip(self.hla_rti);
        let hla = hla.map(|(federation, address)| Hla { federation, address, threshold: self.hla_threshold });
        let serve = serves.then(|| (self.bind.unwrap_or("127.0.0.1".into()), self.port.unwrap_or(0)));
        let is_watched = serve.is_some() || dis.is_some() || hla.is_some() || self.pace.is_some();
        Ok(is_watched.then(|| Options { serve, dis, hla, pace: self.pace, ..Options::default() }))
    }
}
