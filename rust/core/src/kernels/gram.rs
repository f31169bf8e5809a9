//! Sums of products of every two columns.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::lanes::Lanes;
use super::tile::{Cell, LINE, Line, flush_row, tile};
use super::transpose::mirror;
use super::{Matrix, Vector, padded, vectorized};
use crate::{Executor, Result};

/// The lines that a tile sums before it is flushed. Two such runs stay near the first cache.
const RUN: usize = 192;
/// The greatest code whose products, two to a line, fit 16 bits over a run.
pub const TOP_SMALL: u8 = (u16::MAX as usize / 2 / RUN).isqrt() as u8;
/// The rows of the result in one task.
const BAND: usize = 16;
/// The lines laid out at once: half a megabyte of them stays in the second cache.
const PANEL: usize = 2048;

/// `out[j, k] = Σ cells[i, j] × cells[i, k]` over `rows`, `out` being [`padded`]; and each column's total.
///
/// Sums of codes are exact, and sums of floats are taken in one order on any number of threads.
/// Codes are `SMALL` if none is above [`TOP_SMALL`].
pub fn gram<C: Cell, const SMALL: bool>(
    cells: &Matrix<C>,
    rows: &[u32],
    executor: &Executor,
) -> Result<(Matrix<f64>, Vector)> {
    let columns = cells.columns();
    let strips = columns.div_ceil(LINE / C::WIDTH);
    let mut out = Matrix::zeros(padded(columns), padded(columns));
    let mut panel = Vec::new();
    let mut totals = Vector::zeros(columns.next_multiple_of(64));
    let people = C::DEPTH * RUN * (PANEL / RUN / strips).max(2);
    for rows in rows.chunks(people) {
        let depth = rows.len().div_ceil(C::DEPTH);
        let cost = depth * columns * columns * C::WIDTH / 16;
        lay_panel(cells, rows, &mut panel, &mut totals, cost, executor)?;
        let bands = out
            .cells_mut()
            .chunks_mut(BAND * padded(columns))
            .take(columns.div_ceil(BAND));
        // The longest bands go first, so that threads finish together.
        executor.each(cost, bands.enumerate().rev(), |(band, out)| {
            let rows = band * BAND..(band * BAND + BAND).min(columns);
            let job = Band::<SMALL> {
                panel: &panel,
                depth,
                rows,
            };
            vectorized!(simd => job.multiply::<_, C>(simd, out));
            Ok(())
        })?;
    }
    mirror(&mut out);
    Ok((out, totals))
}

/// Also adds each column's total to `totals`.
fn lay_panel<C: Cell>(
    cells: &Matrix<C>,
    rows: &[u32],
    panel: &mut Vec<Line>,
    totals: &mut [f64],
    cost: usize,
    executor: &Executor,
) -> Result<()> {
    let depth = rows.len().div_ceil(C::DEPTH);
    let across = LINE / C::WIDTH;
    let strips = cells.columns().div_ceil(across);
    panel.resize(depth * strips, Line::ZERO);
    // Neighbouring strips are laid together, since their cells lie together.
    let group = strips.div_ceil(executor.threads_for(cost)).min(8);
    let tasks = panel
        .chunks_mut(group * depth)
        .zip(totals.chunks_mut(group * across));
    executor.each(cost, tasks.enumerate(), |(task, (lines, totals))| {
        vectorized!(simd => C::lay(simd, cells, rows, task * group * across, lines));
        for (strip, totals) in lines.chunks(depth).zip(totals.chunks_mut(across)) {
            vectorized!(simd => total::<_, C>(simd, strip, totals));
        }
        Ok(())
    })
}

#[inline(always)]
fn total<S: Lanes, C: Cell>(simd: S, strip: &[Line], totals: &mut [f64]) {
    for at in (0..LINE).step_by(4 * S::u8s::LEN) {
        let [sums] = tile::<S, C, 1, 4, false>(simd, strip, at, std::iter::repeat(C::ONES));
        flush_row::<S, C, 4>(sums, 1.0, &mut totals[at / C::WIDTH..]);
    }
}

/// Some rows of the result, as far as the diagonal's blocks of eight.
struct Band<'a, const SMALL: bool> {
    panel: &'a [Line],
    depth: usize,
    rows: Range<usize>,
}

impl<const SMALL: bool> Band<'_, SMALL> {
    #[inline(always)]
    fn multiply<S: Lanes, C: Cell>(&self, simd: S, out: &mut [f64]) {
        // The widest vectors come with twice the registers.
        match S::u8s::LEN {
            64 => self.tiles::<S, C, 8>(simd, out),
            _ => self.tiles::<S, C, 4>(simd, out),
        }
    }

    #[inline(always)]
    fn tiles<S: Lanes, C: Cell, const R: usize>(&self, simd: S, out: &mut [f64]) {
        let width = S::u8s::LEN / C::WIDTH;
        for start in (0..self.depth).step_by(RUN) {
            let run = start..self.depth.min(start + RUN);
            for column in (0..self.rows.end.next_multiple_of(8)).step_by(2 * width) {
                for row in self.rows.clone().step_by(R) {
                    match (row + R)
                        .next_multiple_of(8)
                        .saturating_sub(column)
                        .div_ceil(width)
                    {
                        0 => {}
                        1 => self.add_tile::<S, C, R, 1>(simd, run.clone(), [row, column], out),
                        _ => self.add_tile::<S, C, R, 2>(simd, run.clone(), [row, column], out),
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn add_tile<S: Lanes, C: Cell, const R: usize, const V: usize>(
        &self,
        simd: S,
        run: Range<usize>,
        [row, column]: [usize; 2],
        out: &mut [f64],
    ) {
        let across = LINE / C::WIDTH;
        let stride = out.len() / BAND;
        let vectors = &self.panel[column / across * self.depth..][run.clone()];
        let lines = &self.panel[row / across * self.depth..][run];
        let at = row % across * C::WIDTH;
        let scalars = lines.iter().map(|line| &line.0[at..at + R * C::WIDTH]);
        let sums = tile::<S, C, R, V, SMALL>(simd, vectors, column % across * C::WIDTH, scalars);
        for (place, mut sums) in sums.into_iter().enumerate() {
            if SMALL {
                for sum in &mut sums {
                    *sum = C::widen(simd, *sum);
                }
            }
            flush_row::<S, C, V>(
                sums,
                1.0,
                &mut out[(row % BAND + place) * stride + column..],
            );
        }
    }
}
