//! The storage that kernels read.

use std::sync::Arc;

use super::lanes::Lanes;
use super::{Aligned, vectorized};

/// The most cells that a kernel reads at once.
const SLACK: usize = 64;

/// Cells that belong to the caller, and are kept alive for as long as they are used.
pub type Shared<T> = Arc<dyn AsRef<[T]> + Send + Sync>;

/// Rows end to end, with slack after the last, so that a whole vector can be read at any cell.
#[derive(Clone, Default)]
pub struct Matrix<T: Copy + Default> {
    cells: Aligned<T>,
    /// If there are any, `cells` holds only a copy of the last of them, and the slack.
    shared: Option<Shared<T>>,
    rows: usize,
    columns: usize,
    stride: usize,
}

/// A matrix's rows, in the few registers that a hot loop can keep them in.
#[derive(Clone, Copy)]
pub struct Rows<'a, T> {
    cells: &'a [T],
    /// The last of the cells and their slack, for cells that have no slack of their own.
    tail: &'a [T],
    /// Narrow factors cannot overflow an offset, which leaves one bounds check.
    stride: u32,
}

impl<'a, T: Copy> Rows<'a, T> {
    /// `length` cells from a given one on, which may run past the end of its row.
    #[inline(always)]
    pub fn run(self, row: u32, column: usize, length: usize) -> &'a [T] {
        let start = row as usize * (self.stride & u32::MAX >> 1) as usize + column as u32 as usize;
        let length = length as u32 as usize;
        match self.cells.get(start..start + length) {
            Some(run) => run,
            None => &self.tail[start + self.tail.len() - SLACK - self.cells.len()..][..length],
        }
    }

    #[inline(always)]
    pub fn stride(self) -> usize {
        self.stride as usize
    }

    /// Whether the matrix is too large for the second cache, so that reading it means waiting.
    #[inline(always)]
    pub fn exceeds_l2(self) -> bool {
        size_of_val(self.cells) > 1 << 20
    }

    /// Whether the matrix is too large for any cache.
    #[inline(always)]
    pub fn exceeds_caches(self) -> bool {
        size_of_val(self.cells) > 1 << 24
    }

    /// While a pass reads `length` cells from `column` of some rows side by side, this asks for a
    /// like share of the rows `ahead`, taken end to end. Memory is twice as quick in that order.
    #[inline(always)]
    pub fn stream<S: Lanes>(self, simd: S, ahead: &[u32], column: usize, length: usize) {
        let first = (column * ahead.len()) as u32;
        let stride = self.stride as usize;
        if let Some(&row) = ahead.get((first / self.stride) as usize) {
            let start = row as usize * stride + (first % self.stride) as usize;
            for place in (start..start + length * ahead.len()).step_by(64 / size_of::<T>()) {
                simd.prefetch::<true, _>(self.cells, place);
            }
        }
    }

    /// Asks for runs that will soon be read. The processor cannot foresee rows taken from a list.
    #[inline(always)]
    pub fn prefetch<S: Lanes>(self, simd: S, rows: &[u32], column: usize, length: usize) {
        for line in 0..length.div_ceil(64 / size_of::<T>()) {
            let start = column + line * (64 / size_of::<T>());
            for &row in rows {
                simd.prefetch::<false, _>(self.cells, row as usize * self.stride as usize + start);
            }
        }
    }
}

impl<T: Copy + Default> Matrix<T> {
    /// The caller's cells as they lie, to be read by rows and never written.
    pub fn sharing(shared: Shared<T>, columns: usize) -> Self {
        let all = (*shared).as_ref();
        let last = &all[all.len().saturating_sub(columns + SLACK)..];
        Self {
            cells: Aligned::from(&[last, &[T::default(); SLACK]].concat()[..]),
            rows: all.len() / columns,
            shared: Some(shared),
            columns,
            stride: columns,
        }
    }

    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self::strided(rows, columns, columns)
    }

    /// With each row starting on a cache line, where that costs little memory.
    pub fn aligned(rows: usize, columns: usize) -> Self {
        let stride = columns.next_multiple_of(64 / size_of::<T>());
        let cheap =
            2 * stride <= 3 * columns && rows * (stride - columns) * size_of::<T>() <= 1 << 22;
        Self::strided(rows, columns, if cheap { stride } else { columns })
    }

    fn strided(rows: usize, columns: usize, stride: usize) -> Self {
        Self {
            cells: Aligned::zeros(rows * stride + SLACK),
            shared: None,
            rows,
            columns,
            stride,
        }
    }

    /// How far apart the rows start.
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// Changes the shape, keeping the allocation if it can. The cells are then arbitrary.
    pub fn reshape(&mut self, rows: usize, columns: usize) {
        self.cells.resize(rows * columns + SLACK);
        self.rows = rows;
        self.columns = columns;
        self.stride = columns;
    }

    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.rows
    }

    #[inline(always)]
    pub fn columns(&self) -> usize {
        self.columns
    }

    #[inline(always)]
    pub fn view(&self) -> Rows<'_, T> {
        let (cells, tail) = match &self.shared {
            Some(shared) => ((**shared).as_ref(), &self.cells[..]),
            None => (&self.cells[..], &[][..]),
        };
        Rows {
            cells,
            tail,
            stride: self.stride as u32,
        }
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[T] {
        self.run(row, 0, self.columns)
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [T] {
        &mut self.cells[row * self.stride..][..self.columns]
    }

    /// As [`Rows::run`].
    #[inline(always)]
    pub fn run(&self, row: usize, column: usize, length: usize) -> &[T] {
        self.view().run(row as u32, column, length)
    }

    /// A copy of some rows and columns.
    pub fn part(&self, rows: &[u32], columns: &[usize]) -> Self {
        let mut part = Self::aligned(rows.len(), columns.len());
        for (place, &row) in rows.iter().enumerate() {
            let cells = self.row(row as usize);
            for (out, &column) in part.row_mut(place).iter_mut().zip(columns) {
                *out = cells[column];
            }
        }
        part
    }

    /// Copies the rows to `out`, where they are as far apart as here, or start on cache lines.
    pub fn copy_rows(&self, out: &mut [T], stride: usize) {
        if stride == self.stride {
            return out.copy_from_slice(&self.cells[..out.len()]);
        }
        let view = self.view();
        vectorized!(for (out, row) in out.chunks_exact_mut(stride).zip(0..) {
            for (out, column) in out
                .chunks_exact_mut(64 / size_of::<T>())
                .zip((0..).step_by(64 / size_of::<T>()))
            {
                out.copy_from_slice(view.run(row, column, 64 / size_of::<T>()));
            }
        })
    }

    /// The cells and the slack.
    pub fn with_slack(&self) -> &[T] {
        &self.cells
    }

    pub fn cells_mut(&mut self) -> &mut [T] {
        &mut self.cells[..self.rows * self.stride]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shared_cells_read_as_a_copy_would() {
        for (rows, columns) in [(1, 1), (200, 1), (40, 5), (3, 64), (3, 100)] {
            let cells = Vec::from_iter((0..rows * columns).map(|cell| (cell % 127 + 1) as u8));
            let mut copy = Matrix::zeros(rows, columns);
            copy.cells_mut().copy_from_slice(&cells);
            let shared = Matrix::sharing(Arc::new(cells), columns);
            for row in 0..rows {
                for length in 0..=columns + SLACK {
                    assert_eq!(shared.run(row, 0, length), copy.run(row, 0, length));
                }
            }
        }
    }
}
