//! Bytes into text, as a web browser does it.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use pyo3::prelude::*;

/// The text, and the name of its encoding. A byte-order mark overrules the guess.
#[pyfunction]
pub fn decode(data: &[u8]) -> (Cow<'_, str>, &'static str) {
    let (text, encoding, _) = guess(data).decode(data);
    (text, encoding.name())
}

fn guess(data: &[u8]) -> &'static Encoding {
    // The detector would say the same, but only after scoring every other encoding.
    if Encoding::utf8_valid_up_to(data) == data.len() {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(data, true);
    detector.guess(None, Utf8Detection::Allow)
}
