//! Keeps the intent of a large body small. All annotations of an object share 256 KiB, and `kubectl apply` puts the whole
//! manifest into one of them.

use std::io::Read as _;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::read::{GzDecoder, GzEncoder};
use serde::de::DeserializeOwned;

/// JSON up to this length stays readable.
const LONGEST_PLAIN: usize = 8 * 1024;
/// No intent is this long, but a forged one could unpack to gigabytes.
const LONGEST_UNPACKED: u64 = 4 * 1024 * 1024;
const PREFIX: &str = "gzip:";

pub(crate) fn pack(json: String) -> String {
    if json.len() <= LONGEST_PLAIN {
        return json;
    }
    let mut packed = Vec::new();
    GzEncoder::new(json.as_bytes(), Compression::default()).read_to_end(&mut packed).expect("memory can be read");
    format!("{PREFIX}{}", BASE64_STANDARD.encode(packed))
}

/// Reads what [`pack`] has written; none if the text is something else.
pub(crate) fn unpack<T: DeserializeOwned>(text: &str) -> Option<T> {
    let Some(packed) = text.strip_prefix(PREFIX) else { return serde_json::from_str(text).ok() };
    let (packed, mut json) = (BASE64_STANDARD.decode(packed).ok()?, Vec::new());
    GzDecoder::new(&packed[..]).take(LONGEST_UNPACKED).read_to_end(&mut json).ok()?;
    serde_json::from_slice(&json).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_names_of_a_thousand_rules_take_a_few_kilobytes() {
        let paths: Vec<_> =
            (0..1000).map(|number| format!("properties.securityRules[allow-partner-{number}]")).collect();
        let packed = pack(serde_json::to_string(&paths).unwrap());
        assert!(packed.len() < 5000, "{}", packed.len());
        assert_eq!(unpack(&packed), Some(paths));
        assert_eq!(pack("{}".to_owned()), "{}");
    }
}
