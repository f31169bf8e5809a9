//! What the packed responses show about their coding. The dataset draws the conclusions.

use fearless_simd::{prelude::*, u8x64};

use super::{Answers, Choices, Of, Responses};
use crate::kernels::{Matrix, TOP_CODE, inlined, option_counts, vectorized};
use crate::{Executor, Result};

/// The lowest and highest valid rating.
pub type Scale = (f64, f64);

/// Whole responses this far from 0, or nearer, are counted one by one.
pub const REACH: usize = 10;

/// In an item's counts, the place after those responses', for all others.
const OTHER: usize = 2 * REACH + 1;

/// A few imputed or averaged answers do not make a rating continuous: up to this share of them.
const MOST_FRACTIONS: f64 = 0.25;

/// The lowest positive number that conventionally means no answer.
pub const LOWEST_BLANK_CODE: i32 = 7;

/// An item that spans over this many times another's range would swamp it in a sum.
const SWAMPING_RATIO: f64 = 10.0;

/// The codes in a vector.
const STRIP: usize = 64;

/// The responses that an item was given. With none, `low` is above `high`.
#[derive(Clone, Copy, PartialEq)]
pub struct Span {
    pub low: f64,
    pub high: f64,
    pub whole: bool,
}

impl Span {
    pub const EMPTY: Self = Self {
        low: f64::INFINITY,
        high: f64::NEG_INFINITY,
        whole: true,
    };

    /// Blanks, which are NaN, are passed over.
    pub fn of(values: &[f64]) -> Self {
        vectorized!(
            values
                .iter()
                .fold(Self::EMPTY, |span, &value| span.with(value))
        )
    }

    #[inline(always)]
    fn with(self, value: f64) -> Self {
        let whole = self.whole & (value.is_nan() | (value.round_ties_even() == value));
        Self {
            low: self.low.min(value),
            high: self.high.max(value),
            whole,
        }
    }

    /// The least that holds both, taken to be whole. The comparisons are quicker than `min` and `max`.
    fn joined(self, other: &Self) -> Self {
        Self {
            low: if other.low < self.low {
                other.low
            } else {
                self.low
            },
            high: if other.high > self.high {
                other.high
            } else {
                self.high
            },
            whole: true,
        }
    }

    /// It is below 0 for an item that nobody answered.
    pub fn width(&self) -> f64 {
        self.high - self.low
    }
}

impl Responses {
    pub fn spans(&self) -> Vec<Span> {
        let Some(floats) = &self.floats else {
            return self.code_spans();
        };
        // A blank's cell is 0, which stands for the origin, which is one of the item's answers.
        let [least, most, fractions] = &self.float_ends;
        let span = |(item, origin): (usize, &f64)| Span {
            low: origin + least[item],
            high: origin + most[item],
            whole: fractions[item] <= MOST_FRACTIONS * floats.rows() as f64
                && [least[item], most[item], *origin]
                    .iter()
                    .all(|end| end.fract() == 0.0),
        };
        self.origins.iter().enumerate().map(span).collect()
    }

    fn code_spans(&self) -> Vec<Span> {
        let span = |(&(least, most), origin): (&(u8, u8), &f64)| {
            if least > most {
                Span::EMPTY
            } else {
                Span {
                    low: origin + f64::from(least),
                    high: origin + f64::from(most),
                    whole: true,
                }
            }
        };
        let mut spans = Vec::from_iter(self.ends.iter().zip(&self.origins).map(span));
        if let Some(measures) = &self.measures {
            for (&item, span) in measures.items.iter().zip(measures.packed.spans()) {
                spans[item] = span;
            }
        }
        spans
    }

    /// The scale of all the items, where it leaves nothing to look into: most reach both its ends,
    /// the others thin out one point short, and none skips a point next to a usual blank code.
    pub fn plain_scale(&self, spans: &[Span]) -> Option<Scale> {
        /// At most one item in so many may stop short of an end.
        const ITEMS_PER_SHORT: usize = 4;
        let answered = || {
            spans
                .iter()
                .enumerate()
                .filter(|(_, span)| span.width() >= 0.0)
        };
        let all = answered().fold(Span::EMPTY, |all, (_, span)| all.joined(span));
        let short: Vec<_> = answered().filter(|(_, span)| **span != all).collect();
        let has_no_blank_code = all.low >= 0.0 && all.high < f64::from(LOWEST_BLANK_CODE);
        let is_plain = self.are_codes()
            && (1.0..=REACH as f64).contains(&all.width())
            && all.high.max(-all.low) <= REACH as f64
            && answered().nth(1).is_some()
            && ITEMS_PER_SHORT * short.len() <= answered().count()
            && self.thin_out(&short, all, spans.len())
            && (has_no_blank_code || self.skip_no_point(spans, all));
        is_plain.then_some((all.low, all.high))
    }

    /// Whether the items that stop `short` of the span of `all` may do so by chance.
    fn thin_out(&self, short: &[(usize, &Span)], all: Span, n_items: usize) -> bool {
        /// So many people may all stop at an item's last point by chance. More items give more
        /// chances, and so allow one more person for each so many.
        const MOST_AT_END: usize = 32;
        const ITEMS_PER_EXTRA: usize = 128;
        /// A point is common if more than one person in so many chose it.
        const ONE_IN: usize = 5;
        /// In a pool this wide, one item that is still common where it stops may be chance. Two may
        /// be a shorter scale.
        const WIDE_POOL: usize = 50;
        let most_at_end = MOST_AT_END + n_items / ITEMS_PER_EXTRA;
        let most_common = if n_items >= WIDE_POOL { 1 } else { 0 };
        // How many stop at an end that falls short. That is too many if it is by over a point.
        let at_end = |item: usize, end: f64, limit: f64| {
            let code = (end - self.origins[item]) as u8;
            let rows = (0..self.n_people()).filter(|&row| self.codes.row(row)[item] == code);
            match (end - limit).abs() {
                0.0 => 0,
                1.0 => rows.count(),
                _ => usize::MAX,
            }
        };
        let mut n_common = 0;
        for &(item, span) in short {
            let count = at_end(item, span.low, all.low).max(at_end(item, span.high, all.high));
            if count > self.n_people() / ONE_IN {
                n_common += 1;
            }
            if count > most_at_end || n_common > most_common {
                return false;
            }
        }
        true
    }

    /// Among the first few people, how many responses are at each end of a plain `scale` and next
    /// to it: the lowest, the next, the one below the highest, and the highest.
    pub fn first_counts(&self, (low, high): Scale) -> [u32; 4] {
        /// Enough to show that an end is well used, if it plainly is.
        const CELLS: usize = 768;
        let code = |response: f64| (response - self.origins[0]) as u8;
        let rows = 0..self.n_people().min(CELLS.div_ceil(self.n_items()));
        let wanted = [low, low + 1.0, high - 1.0, high].map(code);
        let mut counts = [0; 4];
        vectorized!(for row in rows {
            for &code in self.codes.row(row).iter().take(CELLS) {
                for (count, wanted) in counts.iter_mut().zip(wanted) {
                    *count += u32::from(code == wanted);
                }
            }
        });
        counts
    }

    /// Whether each item has every point between its ends. The first few people mostly show it.
    fn skip_no_point(&self, spans: &[Span], all: Span) -> bool {
        let first = (all.low - self.origins[0]) as u8;
        // A bit for each of an item's points.
        let points = |span: &Span| {
            if span.width() >= 0.0 {
                ((2 << span.width() as u32) - 1) << (span.low - all.low) as u32
            } else {
                0
            }
        };
        let mut unseen: Vec<u32> = spans.iter().map(points).collect();
        (0..self.n_people()).any(|row| {
            vectorized!(unseen.iter_mut().zip(self.codes.row(row)).fold(
                0,
                |left, (unseen, &code)| {
                    // A blank wraps round to a bit that no point has.
                    *unseen &= !(1 << code.wrapping_sub(first).min(31));
                    left | *unseen
                }
            )) == 0
        })
    }

    /// For each of `items`, how many gave each whole response from -[`REACH`] to [`REACH`], and
    /// then how many gave any other.
    pub fn counts(&self, items: &[usize], executor: &Executor) -> Result<Vec<[u32; OTHER + 1]>> {
        match &self.floats {
            Some(floats) => self.count_floats(floats, items, executor),
            None => self.count_codes(items, executor),
        }
    }

    /// Every item has the same origin. Any code that is not counted is found by subtraction.
    fn count_codes(&self, items: &[usize], executor: &Executor) -> Result<Vec<[u32; OTHER + 1]>> {
        let mut least = u8::MAX;
        let mut most = 0;
        for (item_least, item_most) in items.iter().map(|&item| self.ends[item]) {
            least = least.min(item_least);
            most = most.max(item_most);
        }
        let place = |code: u8| place_of(self.origins[0] + f64::from(code));
        let blank = self.has_blanks.then_some(0);
        let counted = (least..=most).filter(|&code| place(code) != OTHER);
        let wanted: Vec<u8> = counted.chain(blank).collect();
        let found = code_counts(&self.codes, &wanted, executor)?;
        let mut counts = vec![[0; OTHER + 1]; items.len()];
        for (counts, &item) in counts.iter_mut().zip(items) {
            if let Some((measures, place)) = self.measure(item) {
                *counts = measures.counts(&[place], executor)?[0];
                continue;
            }
            counts[OTHER] = self.n_people() as u32;
            for (&code, found) in wanted.iter().zip(&found) {
                counts[OTHER] -= found[item];
                if Some(code) != blank {
                    counts[place(code)] = found[item];
                }
            }
        }
        Ok(counts)
    }

    fn count_floats(
        &self,
        floats: &Matrix<f64>,
        items: &[usize],
        executor: &Executor,
    ) -> Result<Vec<[u32; OTHER + 1]>> {
        /// The people between one look for Ctrl-C and the next.
        const UNCHECKED: usize = 1024;
        let mut counts = vec![[0; OTHER + 1]; items.len()];
        for row in 0..self.n_people() {
            if (row + 1).is_multiple_of(UNCHECKED) {
                executor.check()?;
            }
            let cells = floats.row(row);
            let marks = self.has_blanks.then(|| self.codes.row(row));
            for (counts, &item) in counts.iter_mut().zip(items) {
                counts[place_of(cells[item] + self.origins[item])] +=
                    marks.map_or(1, |marks| marks[item].into());
            }
        }
        Ok(counts)
    }

    /// How many items each person answered, `ignored` aside. None if no response is blank.
    pub fn answered(&self, ignored: &[usize]) -> Option<Vec<u32>> {
        self.has_blanks.then(|| {
            let mut answered = count_answers(&self.codes);
            if !ignored.is_empty() {
                for (row, count) in answered.iter_mut().enumerate() {
                    let codes = self.codes.row(row);
                    *count -= ignored
                        .iter()
                        .map(|&item| u32::from(codes[item] != 0))
                        .sum::<u32>();
                }
            }
            answered
        })
    }

    /// The items that rise whenever `criterion` does from one person to the next, or always fall,
    /// with few exceptions. A copy of the criterion is among them, and hardly anything else.
    pub fn following(&self, criterion: &[f64]) -> Vec<usize> {
        /// Steps that are taken for all items at once, and that rule most of them out.
        const FIRST: usize = 48;
        /// An item is ruled out once it has gone the other way this often, and in one more step for
        /// each so many that it has taken.
        const MOST_EXCEPTIONS: u8 = 3;
        const STEPS_PER_EXTRA: usize = 20;
        /// In the end, it must have gone one way over this many times as often as the other.
        const LEAST_RATIO: usize = 10;
        let known = || (0..criterion.len()).filter(|&row| !criterion[row].is_nan());
        let steps = || {
            let pairs = known().zip(known().skip(1));
            let unequal = pairs.filter(|&(a, b)| criterion[a] != criterion[b]);
            unequal.map(|(a, b)| {
                if criterion[a] < criterion[b] {
                    (a, b)
                } else {
                    (b, a)
                }
            })
        };
        let mut rises = vec![0u8; self.n_items()];
        let mut falls = vec![0u8; self.n_items()];
        // The lowest code that is an answer.
        let least = if self.has_blanks { 1 } else { 0 };
        if !self.are_floats() {
            // A measure's codes neither rise nor fall, so it is not ruled out.
            vectorized!(for (lower, higher) in steps().take(FIRST) {
                let codes = self.codes.row(lower).iter().zip(self.codes.row(higher));
                for ((rises, falls), (&a, &b)) in rises.iter_mut().zip(&mut falls).zip(codes) {
                    *rises += u8::from((a >= least) & (a < b));
                    *falls += u8::from((b >= least) & (b < a));
                }
            });
        }
        let follows = |&item: &usize| {
            let mut rises = 0;
            let mut falls = 0;
            let cell = |row, of| self.cell(row, item, of);
            steps().all(|(lower, higher)| {
                if cell(lower, Of::Answered) * cell(higher, Of::Answered) > 0.0 {
                    rises += usize::from(cell(lower, Of::Value) < cell(higher, Of::Value));
                    falls += usize::from(cell(higher, Of::Value) < cell(lower, Of::Value));
                }
                rises.min(falls) <= usize::from(MOST_EXCEPTIONS) + (rises + falls) / STEPS_PER_EXTRA
            }) && rises.max(falls) > LEAST_RATIO * rises.min(falls)
        };
        (0..self.n_items())
            .filter(|&item| rises[item].min(falls[item]) <= MOST_EXCEPTIONS)
            .filter(follows)
            .collect()
    }
}

/// A response's place in an item's counts.
fn place_of(response: f64) -> usize {
    let place = (response + REACH as f64) as usize;
    let is_counted = place < OTHER && place as f64 - REACH as f64 == response;
    if is_counted { place } else { OTHER }
}

impl Choices {
    /// For each item, a bit for each code that somebody gave to it, the blank aside.
    pub fn seen(&self, executor: &Executor) -> Result<Vec<u128>> {
        /// People at a time. The first few mostly show every code between an item's ends.
        const BLOCK: usize = 256;
        let ends = &self.responses().ends;
        let between = |&(least, most): &(u8, u8)| {
            let up_to_most = u128::MAX >> (TOP_CODE - most);
            let from_least = u128::MAX << least.clamp(1, TOP_CODE);
            up_to_most & from_least
        };
        let possible: Vec<u128> = ends.iter().map(between).collect();
        let mut seen = vec![0; possible.len()];
        let mut sample = Answers::default();
        let mut rows = Vec::new();
        for first in (0..self.n_people()).step_by(BLOCK) {
            rows.clear();
            rows.extend(first as u32..self.n_people().min(first + BLOCK) as u32);
            sample.gather(self, &[], &rows, executor)?;
            for (item, seen) in seen.iter_mut().enumerate() {
                if *seen != possible[item] {
                    let (_, most) = ends[item];
                    *seen |= codes_given(&sample, item, most);
                }
            }
            if seen == possible {
                break;
            }
        }
        Ok(seen)
    }
}

/// A bit for each code from 1 to `most` that someone in `sample` gave to an item.
fn codes_given(sample: &Answers, item: usize, most: u8) -> u128 {
    let counts = &mut [0.0; TOP_CODE as usize][..usize::from(most)];
    option_counts(sample.item(item), sample.n_people(), counts);
    let bits = counts
        .iter()
        .zip(1..)
        .map(|(&count, code)| u128::from(count > 0.0) << code);
    bits.sum()
}

/// For each of the `wanted` codes, how often it stands in each column.
fn code_counts(codes: &Matrix<u8>, wanted: &[u8], executor: &Executor) -> Result<Vec<Vec<u32>>> {
    /// So few rows that a byte can count them, and that they stay in cache from code to code.
    const RUN: u32 = 128;
    let view = codes.view();
    let n = codes.rows() as u32;
    let width = codes.columns().next_multiple_of(STRIP);
    let mut counts = vec![vec![0; width]; wanted.len()];
    for top in (0..n).step_by(RUN as usize) {
        executor.check()?;
        vectorized!(simd => for column in (0..width).step_by(STRIP) {
            for (&code, counts) in wanted.iter().zip(&mut counts) {
                let mut found = u8x64::splat(simd, 0);
                for row in top..n.min(top + RUN) {
                    let codes = u8x64::from_slice(simd, view.run(row, column, STRIP));
                    found = codes.simd_eq(code).select(found + 1, found);
                }
                for (count, found) in counts[column..column + STRIP].iter_mut().zip(found.to_array()) {
                    *count += u32::from(found);
                }
            }
        });
    }
    Ok(counts)
}

/// How many of each row's codes are not blank.
fn count_answers(codes: &Matrix<u8>) -> Vec<u32> {
    let view = codes.view();
    let n_items = codes.columns();
    let mut answered = vec![0; codes.rows()];
    let last = (n_items - 1) / STRIP * STRIP;
    // The bits of the last strip that are items'.
    let within = u64::MAX >> (n_items.wrapping_neg() % STRIP);
    vectorized!(simd => for (row, count) in answered.iter_mut().enumerate() {
        let given = inlined(#[inline(always)] |first| {
            !u8x64::from_slice(simd, view.run(row as u32, first, STRIP)).simd_eq(0).to_bitmask()
        });
        *count = (given(last) & within).count_ones();
        for strip in 0..last / STRIP {
            *count += given(STRIP * strip).count_ones();
        }
    });
    answered
}

/// Whether the widest item would swamp the narrowest that varies.
pub fn scales_differ(spans: &[Span]) -> bool {
    let mut widths = spans.iter().map(Span::width).filter(|&width| width > 0.0);
    let mut narrowest = widths.next().unwrap_or_default();
    let mut widest = narrowest;
    for width in widths {
        narrowest = if width < narrowest { width } else { narrowest };
        widest = if width > widest { width } else { widest };
    }
    widest > SWAMPING_RATIO * narrowest
}
