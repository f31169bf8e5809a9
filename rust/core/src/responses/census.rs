//! What the packed responses show about their coding. The dataset draws the conclusions.

use fearless_simd::{prelude::*, u8x64};

use super::{Of, Responses};
use crate::kernels::{Matrix, inlined, vectorized};
use crate::{Executor, Result};

/// The lowest and highest valid rating.
pub type Scale = (f64, f64);

/// Whole responses this far from 0, or nearer, are counted one by one.
pub const REACH: usize = 10;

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
            // A few imputed or averaged answers do not make a rating continuous.
            whole: 4.0 * fractions[item] <= floats.rows() as f64
                && [least[item], most[item], *origin]
                    .iter()
                    .all(|end| end.fract() == 0.0),
        };
        self.origins.iter().enumerate().map(span).collect()
    }

    fn code_spans(&self) -> Vec<Span> {
        let span = |(&(least, most), origin): (&(u8, u8), &f64)| match least > most {
            true => Span::EMPTY,
            false => Span {
                low: origin + f64::from(least),
                high: origin + f64::from(most),
                whole: true,
            },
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
        // People at an item's last point, who may all stop there by chance. More items give more chances.
        let few = 32 + spans.len() / 128;
        let answered = || {
            spans
                .iter()
                .enumerate()
                .filter(|item| item.1.width() >= 0.0)
        };
        let all = answered().fold(Span::EMPTY, |all, (_, span)| Span {
            low: if span.low < all.low {
                span.low
            } else {
                all.low
            },
            high: if span.high > all.high {
                span.high
            } else {
                all.high
            },
            whole: true,
        });
        let short: Vec<_> = answered().filter(|item| *item.1 != all).collect();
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
        let thin_out = || {
            // One item that is still common where it stops may be chance. Two may be a shorter scale.
            let mut n_common = 0;
            short.iter().all(|&(item, span)| {
                let count = at_end(item, span.low, all.low).max(at_end(item, span.high, all.high));
                n_common += usize::from(count > self.n_people() / 5);
                count <= few && n_common <= usize::from(spans.len() >= 50)
            })
        };
        let is_plain = self.are_codes()
            && (1.0..=REACH as f64).contains(&all.width())
            && all.high.max(-all.low) <= REACH as f64
            && answered().nth(1).is_some()
            && 4 * short.len() <= answered().count()
            && thin_out()
            && ((all.low >= 0.0 && all.high < 7.0) || self.skip_no_point(spans, all));
        is_plain.then_some((all.low, all.high))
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
        let points = |span: &Span| match span.width() >= 0.0 {
            true => ((2 << span.width() as u32) - 1) << (span.low - all.low) as u32,
            false => 0,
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
    pub fn counts(
        &self,
        items: &[usize],
        executor: &Executor,
    ) -> Result<Vec<[u32; 2 * REACH + 2]>> {
        let mut counts = vec![[0; 2 * REACH + 2]; items.len()];
        let place_of = |response: f64| {
            let place = (response + REACH as f64) as usize;
            let is_counted = place <= 2 * REACH && place as f64 - REACH as f64 == response;
            if is_counted { place } else { 2 * REACH + 1 }
        };
        let Some(floats) = &self.floats else {
            // Every item has the same origin. Any code that is not counted is found by subtraction.
            let ends = items.iter().map(|&item| self.ends[item]);
            let (least, most) = ends.fold((u8::MAX, 0), |all, own| {
                (all.0.min(own.0), all.1.max(own.1))
            });
            let place = |code: u8| place_of(self.origins[0] + f64::from(code));
            let blank = self.has_blanks.then_some(0);
            let counted = (least..=most).filter(|&code| place(code) <= 2 * REACH);
            let wanted: Vec<u8> = counted.chain(blank).collect();
            let found = code_counts(&self.codes, &wanted, executor)?;
            for (counts, &item) in counts.iter_mut().zip(items) {
                if let Some((measures, place)) = self.measure(item) {
                    *counts = measures.counts(&[place], executor)?[0];
                    continue;
                }
                counts[2 * REACH + 1] = self.n_people() as u32;
                for (&code, found) in wanted.iter().zip(&found) {
                    counts[2 * REACH + 1] -= found[item];
                    if Some(code) != blank {
                        counts[place(code)] = found[item];
                    }
                }
            }
            return Ok(counts);
        };
        for row in 0..self.n_people() {
            if row % 1024 == 1023 {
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
            for (row, count) in answered
                .iter_mut()
                .enumerate()
                .filter(|_| !ignored.is_empty())
            {
                *count -= ignored
                    .iter()
                    .map(|&item| u32::from(self.codes.row(row)[item] != 0))
                    .sum::<u32>();
            }
            answered
        })
    }

    /// The items that rise whenever `criterion` does from one person to the next, or always fall,
    /// with few exceptions. A copy of the criterion is among them, and hardly anything else.
    pub fn following(&self, criterion: &[f64]) -> Vec<usize> {
        /// Steps that are taken for all items at once, and that rule most of them out.
        const FIRST: usize = 48;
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
        let [mut rises, mut falls] = [(); 2].map(|()| vec![0u8; self.n_items()]);
        let least = u8::from(self.has_blanks);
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
                rises.min(falls) <= 3 + (rises + falls) / 20
            }) && rises.max(falls) > 10 * rises.min(falls)
        };
        (0..self.n_items())
            .filter(|&item| rises[item].min(falls[item]) <= 3)
            .filter(follows)
            .collect()
    }
}

/// For each of the `wanted` codes, how often it stands in each column.
fn code_counts(codes: &Matrix<u8>, wanted: &[u8], executor: &Executor) -> Result<Vec<Vec<u32>>> {
    let view = codes.view();
    let n = codes.rows() as u32;
    let width = codes.columns().next_multiple_of(64);
    let mut counts = vec![vec![0; width]; wanted.len()];
    // So few rows that a byte can count them, and that they stay in cache from code to code.
    for top in (0..n).step_by(128) {
        executor.check()?;
        vectorized!(simd => for column in (0..width).step_by(64) {
            for (&code, counts) in wanted.iter().zip(&mut counts) {
                let mut found = u8x64::splat(simd, 0);
                for row in top..n.min(top + 128) {
                    found = u8x64::from_slice(simd, view.run(row, column, 64)).simd_eq(code).select(found + 1, found);
                }
                for (count, found) in counts[column..column + 64].iter_mut().zip(found.to_array()) {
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
    let p = codes.columns();
    let mut answered = vec![0; codes.rows()];
    let last = (p - 1) / 64 * 64;
    let within = u64::MAX >> (p.wrapping_neg() % 64);
    vectorized!(simd => for (row, count) in answered.iter_mut().enumerate() {
        let given = inlined(#[inline(always)] |first| {
            !u8x64::from_slice(simd, view.run(row as u32, first, 64)).simd_eq(0).to_bitmask()
        });
        *count = (given(last) & within).count_ones();
        for strip in 0..last / 64 {
            *count += given(64 * strip).count_ones();
        }
    });
    answered
}

/// Whether the widest item spans over ten times the narrowest that varies, and would swamp it.
pub fn scales_differ(spans: &[Span]) -> bool {
    let mut widths = spans.iter().map(Span::width).filter(|&width| width > 0.0);
    let first = widths.next().unwrap_or_default();
    let widen = |(least, most): (f64, f64), width: f64| {
        (
            if width < least { width } else { least },
            if width > most { width } else { most },
        )
    };
    let (narrowest, widest) = widths.fold((first, first), widen);
    widest > 10.0 * narrowest
}
