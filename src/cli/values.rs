//! Parsers of flags' values that scenario files have no need of.

/// A whole number, also as `1e6`, `100_000` or `100,000`.
pub fn count(text: &str) -> Result<u64, String> {
    let grouped = text.split(',').skip(1).all(|group| group.len() == 3);
    let digits = text.trim().replace(if grouped { &['_', ','][..] } else { &['_'] }, "");
    let scientific = || digits.parse().ok().filter(|n: &f64| (0.0..1e19).contains(n) && n.fract() == 0.0);
    let count = digits.parse().ok().or_else(|| scientific().map(|n| n as u64));
    count.ok_or_else(|| "give a whole number that is not negative, such as 10000 or 1e6".into())
}

pub fn switch(text: &str) -> Result<bool, String> {
    match text {
        "on" => Ok(true),
        "off" => Ok(false),
        _ => Err("give on or off".into()),
    }
}

pub fn assignment(text: &str) -> Result<(String, String), String> {
    let (key, value) = text.split_once('=').ok_or("give KEY=VALUE, such as thermostat.rate=0.1")?;
    Ok((key.to_owned(), value.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::count;

    #[test]
    fn counts_read_as_people_write_them() {
        assert_eq!((count("1e6"), count("100_000"), count("1,000")), (Ok(1_000_000), Ok(100_000), Ok(1000)));
        assert!(["-1", "1.5", "1,5", "many", "1e30"].iter().all(|text| count(text).is_err()));
    }
}
