//! The numbers that a key accepts for an item.

use crate::responses::{LARGEST, LOWEST_BLANK_CODE};

/// Ends that are closed admit nothing beyond them. Beyond an open end, as a count has, only the
/// usual codes for no answer are refused.
#[derive(Clone, Copy)]
pub struct Range {
    pub low: f64,
    pub high: f64,
    pub open_below: bool,
    pub open_above: bool,
}

impl Range {
    pub const ANY: Self = Self::closed(-LARGEST, LARGEST);

    pub const fn closed(low: f64, high: f64) -> Self {
        Self {
            low,
            high,
            open_below: false,
            open_above: false,
        }
    }

    /// Whether a response lies beyond an end. An end such as 0.1 may come in single precision.
    #[inline(always)]
    pub fn excludes(&self, response: f64) -> bool {
        let single = |end: f64| f64::from(end as f32).clamp(-LARGEST, LARGEST);
        let low = self.low.min(single(self.low));
        let high = self.high.max(single(self.high));
        (response < low) | (response > high)
    }

    /// Whether the end that a response lies beyond is open.
    pub fn is_open_toward(&self, response: f64) -> bool {
        if response < self.low {
            self.open_below
        } else {
            self.open_above
        }
    }

    /// Whether a response that lies beyond an end is refused.
    pub fn refuses(&self, response: f64) -> bool {
        !self.is_open_toward(response)
            || response.abs() > LARGEST
            || response == 0.0
            || usual_codes().any(|code| code as f32 == response as f32)
    }
}

/// The numbers that conventionally mean no answer, in ascending order.
pub fn usual_codes() -> impl Iterator<Item = f64> {
    let positive = || (LOWEST_BLANK_CODE..=9).chain(LONG_CODES).map(f64::from);
    let negative = positive()
        .rev()
        .chain((1..LOWEST_BLANK_CODE).rev().map(f64::from));
    negative.map(|code| -code).chain(positive())
}

#[rustfmt::skip]
const LONG_CODES: [i32; 31] = [
    66, 77, 88, 97, 98, 99,
    666, 777, 888, 997, 998, 999,
    6666, 7777, 8888, 9997, 9998, 9999,
    77_777, 88_888, 99_997, 99_998, 99_999,
    999_997, 999_998, 999_999,
    9_999_998, 9_999_999, 99_999_998, 99_999_999, 999_999_999,
];
