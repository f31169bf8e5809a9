//! Packing a sheet, and checking its values on the way.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use fearless_simd::prelude::*;

use super::measures::most_measures;
use super::{Responses, Sheet};
use crate::kernels::{
    Matrix, Shared, TOP_CODE, Vector, code_ends, columnwise, float_ends, vectorized,
};
use crate::{Error, Executor, Problem, Result};

/// The largest response accepted. Sums of squares of such numbers are far from overflowing.
pub const LARGEST: f64 = 1e100;

impl Responses {
    /// Packs into bytes where that loses nothing, and otherwise into floats.
    pub fn new(sheet: &Sheet, executor: &Executor) -> Result<Self> {
        if let Some(packed) = Self::as_codes(sheet, executor)? {
            return Ok(packed);
        }
        let most = most_measures(sheet.n_items);
        if most > 0
            && let Some(packed) = Self::coded_from(sheet, 0, None, most, executor)?
        {
            return packed.with_measures(sheet, executor);
        }
        Self::as_shared_floats(sheet, executor)?
            .map_or_else(|| Self::as_floats(sheet, executor), Ok)
    }

    fn as_codes(sheet: &Sheet, executor: &Executor) -> Result<Option<Self>> {
        sheet.check_shape()?;
        // Bytes are their own codes, and need no copy, if any blank is 0.
        if let Some(bytes) = sheet.bytes
            && sheet.blanks.iter().all(|&blank| blank == 0.0)
            && let Some(found) = Self::coded_from(sheet, 1, Some(bytes), 0, executor)?
        {
            return Ok(Some(found));
        }
        // Nearly all ratings start at 0 or 1, so trying that first saves a pass.
        match Self::coded_from(sheet, 0, None, 0, executor)? {
            None => lowest_codable(sheet, executor)?.map_or(Ok(None), |low| {
                Self::coded_from(sheet, low, None, 0, executor)
            }),
            packed => Ok(packed),
        }
    }

    /// Any `shared` bytes are the codes themselves, and are only checked. None if more than
    /// `most_misfits` items have a response with no code.
    fn coded_from(
        sheet: &Sheet,
        low: i32,
        shared: Option<&Shared<u8>>,
        most_misfits: usize,
        executor: &Executor,
    ) -> Result<Option<Self>> {
        let p = sheet.n_items;
        let shared = shared.map(|bytes| Matrix::sharing(bytes.clone(), p));
        let mut codes = Matrix::aligned(if shared.is_some() { 0 } else { sheet.n_people }, p);
        let zero_is_blank = shared.is_none() || !sheet.blanks.is_empty();
        let misfit = AtomicBool::new(false);
        let stride = codes.stride();
        let unseen = || vec![[[u8::MAX; 64], [u8::MAX; 64], [0; 64]]; p.div_ceil(64)];
        // Each task takes several blocks, so that merging its ends is rare.
        let n_blocks = if sheet.by_item { 2 } else { 16 };
        let all_ends = Mutex::new(Vec::new());
        let people = n_blocks * sheet.block();
        let pack = |[block, scratch]: &mut [Matrix<u8>; 2],
                    (task, out): (usize, &mut [u8]),
                    _: &Executor| {
            let mut ends = unseen();
            let mut outs = out.chunks_mut(sheet.block() * stride);
            let firsts =
                (task * people..sheet.n_people.min((task + 1) * people)).step_by(sheet.block());
            for first in firsts.take_while(|_| !misfit.load(Relaxed)) {
                let count = sheet.block().min(sheet.n_people - first);
                if let Some(shared) = &shared {
                    code_ends(shared.view(), first..first + count, &mut ends);
                } else {
                    block.reshape(count, p);
                    sheet.codes(first, low, block, scratch);
                    code_ends(block.view(), 0..count, &mut ends);
                    block.copy_rows(outs.next().unwrap_or_default(), stride);
                }
                let misfits = |([_, _, most], left): (&[[u8; 64]; 3], usize)| {
                    most.iter()
                        .take(left)
                        .map(|&most| u8::from(most > TOP_CODE))
                        .sum::<u8>() as usize
                };
                let strips = ends.iter().zip((1..=p).rev().step_by(64));
                if strips.map(misfits).sum::<usize>() > most_misfits {
                    misfit.store(true, Relaxed);
                }
            }
            all_ends.lock().map_err(|_| Error::Stopped)?.push(ends);
            Ok(())
        };
        let mut outs = codes.cells_mut().chunks_mut(people * stride);
        let tasks = (0..sheet.n_people.div_ceil(people))
            .map(|task| (task, outs.next().unwrap_or_default()));
        executor.share(
            sheet.n_people * p / 2,
            tasks,
            &mut Default::default(),
            Default::default,
            pack,
        )?;
        if misfit.into_inner() {
            return Ok(None);
        }
        let mut ends = vec![(u8::MAX, 0); p];
        let mut has_blanks = false;
        for strips in all_ends.into_inner().map_err(|_| Error::Stopped)? {
            for (ends, [least, answered, most]) in ends.chunks_mut(64).zip(strips) {
                has_blanks |= zero_is_blank && least[..ends.len()].contains(&0);
                let least = if zero_is_blank {
                    answered.map(|code| code.saturating_add(1))
                } else {
                    least
                };
                for (ends, (least, most)) in ends.iter_mut().zip(least.into_iter().zip(most)) {
                    *ends = (least.min(ends.0), most.max(ends.1));
                }
            }
        }
        if ends.iter().filter(|ends| ends.1 > TOP_CODE).count() > most_misfits {
            return Ok(None);
        }
        let origins = vec![f64::from(low - 1); p];
        Ok(Some(Self {
            codes: shared.unwrap_or(codes),
            floats: None,
            measures: None,
            float_ends: Default::default(),
            origins,
            top_code: ends.iter().map(|ends| ends.1).max().unwrap_or(1),
            ends,
            has_blanks,
            blank_lists: OnceLock::new(),
        }))
    }

    /// A copy of some people's responses to some `items`, in order, which keep everyone's ends.
    pub fn part(&self, rows: &[u32], items: &[usize]) -> Self {
        let pick =
            |ends: &[f64]| Vec::from_iter(items.iter().filter_map(|&item| ends.get(item).copied()));
        let has_codes = !self.are_floats() || self.has_blanks;
        Self {
            codes: if has_codes {
                self.codes.part(rows, items)
            } else {
                Matrix::default()
            },
            floats: self.floats.as_ref().map(|floats| floats.part(rows, items)),
            measures: (self.measures.as_ref()).and_then(|some| some.part(rows, items)),
            origins: pick(&self.origins),
            top_code: self.top_code,
            ends: items
                .iter()
                .filter_map(|&item| self.ends.get(item).copied())
                .collect(),
            float_ends: (self.float_ends.each_ref()).map(|ends| Vector::from(&pick(ends)[..])),
            has_blanks: self.has_blanks,
            blank_lists: OnceLock::new(),
        }
    }

    /// A copy of codes that have no blank, each one higher.
    pub(super) fn raised(&self) -> Self {
        let mut codes = Matrix::aligned(self.n_people(), self.n_items());
        vectorized!(for row in 0..self.n_people() {
            for (raised, code) in codes.row_mut(row).iter_mut().zip(self.codes.row(row)) {
                *raised = code + 1;
            }
        });
        Self {
            codes,
            floats: None,
            measures: None,
            origins: Vec::from_iter(self.origins.iter().map(|origin| origin - 1.0)),
            ends: Vec::from_iter(self.ends.iter().map(|ends| (ends.0 + 1, ends.1 + 1))),
            top_code: self.top_code + 1,
            float_ends: Default::default(),
            has_blanks: false,
            blank_lists: OnceLock::new(),
        }
    }

    /// Floats need no copy if none is blank or odd, and 0 will do as every item's origin.
    fn as_shared_floats(sheet: &Sheet, executor: &Executor) -> Result<Option<Self>> {
        let Some(shared) = sheet.doubles.filter(|_| sheet.blanks.is_empty()) else {
            return Ok(None);
        };
        let near_zero = |item| {
            let mut first = [0.0; 9];
            sheet.column(item, 0, &mut first[..9.min(sheet.n_people)]);
            first.sort_unstable_by(f64::total_cmp);
            first[4].abs() <= 64.0 * (first[6] - first[2])
        };
        if !(0..sheet.n_items).all(near_zero) {
            return Ok(None);
        }
        let floats = Matrix::sharing(shared.clone(), sheet.n_items);
        Ok(ends_of(&floats, LARGEST, executor)?.map(|float_ends| Self {
            codes: Matrix::default(),
            floats: Some(floats),
            measures: None,
            origins: vec![0.0; sheet.n_items],
            ends: Vec::new(),
            top_code: 1,
            float_ends,
            has_blanks: false,
            blank_lists: OnceLock::new(),
        }))
    }

    pub(super) fn as_floats(sheet: &Sheet, executor: &Executor) -> Result<Self> {
        let origins: Vec<f64> = (0..sheet.n_items)
            .map(|item| typical(sheet, item))
            .collect();
        let mut floats = Matrix::aligned(sheet.n_people, sheet.n_items);
        let p = sheet.n_items;
        let stride = floats.stride();
        let unusual = AtomicBool::new(false);
        let blocks = floats
            .cells_mut()
            .chunks_mut(sheet.block() * stride)
            .enumerate();
        executor.share(
            4 * sheet.n_people * p,
            blocks,
            &mut Vec::new(),
            Vec::new,
            |read, (block, out), _| {
                read.resize(out.len() / stride * p, 0.0);
                sheet.floats(block * sheet.block(), read);
                let usual = vectorized!({
                    let mut usual = true;
                    for (out, row) in out.chunks_mut(stride).zip(read.chunks(p)) {
                        for ((out, &cell), origin) in out.iter_mut().zip(row).zip(&origins) {
                            usual &= cell.abs() <= LARGEST;
                            *out = flushed(cell) - origin;
                        }
                    }
                    usual
                });
                unusual.fetch_or(!usual, Relaxed);
                Ok(())
            },
        )?;
        let has_blanks = unusual.into_inner();
        let codes = if has_blanks {
            mark_blanks(&mut floats, &origins)?
        } else {
            Matrix::default()
        };
        Ok(Self {
            codes,
            float_ends: ends_of(&floats, f64::INFINITY, executor)?.unwrap_or_default(),
            floats: Some(floats),
            measures: None,
            ends: Vec::new(),
            top_code: 1,
            origins,
            has_blanks,
            blank_lists: OnceLock::new(),
        })
    }
}

/// As [`float_ends`], for all the rows.
fn ends_of(floats: &Matrix<f64>, largest: f64, executor: &Executor) -> Result<Option<[Vector; 3]>> {
    let n = floats.rows();
    let step = ((1 << 20) / floats.columns()).max(64);
    let mut bands = vec![None; n.div_ceil(step)];
    executor.each(
        4 * n * floats.columns(),
        bands.iter_mut().enumerate(),
        |(band, ends)| {
            *ends = float_ends(
                floats,
                (band * step) as u32..n.min(band * step + step) as u32,
                largest,
            );
            Ok(())
        },
    )?;
    let merge = |all: Option<[Vector; 3]>, band: Option<[Vector; 3]>| {
        let mut all = all?;
        let [least, most, fractions] = band?;
        let [low, high, count] = &mut all;
        columnwise!(simd, [low: low, high: high, count: count] <- [a: least, b: most, c: fractions] => [low.min(a), high.max(b), count + c]);
        Some(all)
    };
    Ok(bands.into_iter().reduce(merge).flatten())
}

/// A response too small to square counts as 0.
#[inline(always)]
fn flushed(response: f64) -> f64 {
    if response.abs() < LARGEST.recip() {
        0.0
    } else {
        response
    }
}

/// The lowest response, if all are whole numbers that codes starting from it would reach.
fn lowest_codable(sheet: &Sheet, executor: &Executor) -> Result<Option<i32>> {
    let mut low = f64::INFINITY;
    let mut high = f64::NEG_INFINITY;
    let size = sheet.n_people * sheet.n_items;
    let mut run = [0.0; 1024];
    for start in (0..size).step_by(run.len()) {
        executor.check()?;
        let run = &mut run[..1024.min(size - start)];
        sheet.numbers.floats(start, 1, sheet.blanks, run);
        let span = super::Span::of(run);
        low = low.min(span.low);
        high = high.max(span.high);
        if !span.whole || high - low >= f64::from(TOP_CODE) || span.low < -1e6 || span.high > 1e6 {
            return Ok(None);
        }
    }
    Ok(Some(low as i32))
}

/// The median of an item's first few answers. Measuring from it keeps sums of squares accurate,
/// and unlike a mean it is neither dragged off by an outlier nor adds rounding error to halves.
fn typical(sheet: &Sheet, item: usize) -> f64 {
    let mut run = [0.0; 9];
    for first in (0..sheet.n_people).step_by(run.len()) {
        let run = &mut run[..9.min(sheet.n_people - first)];
        sheet.column(item, first, run);
        run.sort_unstable_by(|a, b| a.abs().total_cmp(&b.abs()));
        let usable = run.partition_point(|value| value.abs() <= LARGEST);
        // Measured from a whole answer, whole answers stay whole.
        let mut whole = run[..usable].iter().filter(|value| value.fract() == 0.0);
        if let Some(&value) = whole.nth(whole.clone().count().saturating_sub(1) / 2) {
            return value;
        } else if usable > 0 {
            return flushed(run[(usable - 1) / 2]);
        }
    }
    0.0
}

/// Turns each NaN to 0, and returns a matrix with 1 for every other cell.
fn mark_blanks(floats: &mut Matrix<f64>, origins: &[f64]) -> Result<Matrix<u8>> {
    let mut codes = Matrix::zeros(floats.rows(), floats.columns());
    for person in 0..floats.rows() {
        let row = floats.row_mut(person);
        let too_large = |(cell, origin): (&f64, &f64)| (cell + origin).abs() > LARGEST;
        if vectorized!(
            row.iter()
                .zip(origins)
                .fold(false, |any, pair| any | too_large(pair))
        ) {
            let item = row
                .iter()
                .zip(origins)
                .take_while(|&pair| !too_large(pair))
                .count();
            return Err(Error::Response {
                person,
                item,
                problem: Problem::TooLarge,
            });
        }
        vectorized!(
            for (cell, code) in row.iter_mut().zip(codes.row_mut(person)) {
                (*cell, *code) = if cell.is_nan() { (0.0, 0) } else { (*cell, 1) };
            }
        );
    }
    Ok(codes)
}
