//! Who may come in: the token, Host and Origin of a request.

use crate::{Error, Result};
use std::net::IpAddr;

pub struct Gate {
    /// 128 random bits, which are the first part of every path.
    pub token: String,
    /// What the user asked to bind to, unless that is loopback.
    public_name: Option<String>,
}

/// The headers that decide, and the path.
#[derive(Clone, Copy)]
pub struct Knock<'a> {
    pub path: &'a str,
    pub host: Option<&'a str>,
    pub origin: Option<&'a str>,
    pub is_socket: bool,
}

impl Gate {
    pub fn new(public_name: Option<String>) -> Result<Gate> {
        let mut bits = [0; 16];
        getrandom::fill(&mut bits)
            .map_err(|error| Error::Failed(format!("cannot draw the viewer's token: {error}")))?;
        Ok(Gate { token: format!("{:032x}", u128::from_le_bytes(bits)), public_name })
    }

    /// The rest of the path after the token, or why the request is refused.
    pub fn admit<'a>(&self, knock: Knock<'a>) -> Result<&'a str, &'static str> {
        let host = knock.host.filter(|host| self.is_ours(host));
        let host =
            host.ok_or("this is not the name that the viewer is served under: use the address that it printed")?;
        // A browser names the origin of every socket, and only our own page may open one.
        let is_own = |origin: &str| origin.strip_prefix("http://").is_some_and(|from| from.eq_ignore_ascii_case(host));
        if !knock.origin.map_or(!knock.is_socket, is_own) {
            return Err("only the viewer's own page may connect: Origin must be http:// and then the Host");
        }
        let path = knock.path.split('?').next().and_then(|path| path.strip_prefix('/')).unwrap_or("");
        // Every byte is compared, so the time taken tells nothing.
        let is_token =
            |given: &str| given.bytes().zip(self.token.bytes()).fold(0, |wrong, (a, b)| wrong | (a ^ b)) == 0;
        let rest = path.split_at_checked(self.token.len()).filter(|(given, _)| is_token(given));
        rest.map(|(_, rest)| rest).ok_or("the token is missing or wrong: use the whole address that warpball printed")
    }

    /// Another site can point a name of its own at us, but not a number. Any port will do, as a tunnel changes it.
    fn is_ours(&self, host: &str) -> bool {
        let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
        match name.trim_start_matches('[').trim_end_matches(']').parse::<IpAddr>() {
            Ok(address) => address.is_loopback() || self.public_name.is_some(),
            Err(_) => {
                self.public_name.as_deref().into_iter().chain(["localhost"]).any(|own| own.eq_ignore_ascii_case(name))
            }
        }
    }
}
