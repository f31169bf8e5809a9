//! The storage that kernels read.

use super::lanes::Lanes;
use super::{Aligned, vectorized};

/// The most cells that a kernel reads at once.
const SLACK: usize = 64;

/// Rows end to end, with slack after the last, so that a whole vector can be read at any cell.
#[derive(Clone, Default)]
pub struct Matrix<T: Copy + Default> {
    cells: Aligned<T>,
    rows: usize,
    columns: usize,
    stride: usize,
}

/// A matrix's rows, in the few registers that a hot loop can keep them in.
#[derive(Clone, Copy)]
pub struct Rows<'a, T> {
    cells: &'a [T],
    /// Narrow factors cannot overflow an offset, which leaves one bounds check.
    stride: u32,
}

impl<'a, T: Copy> Rows<'a, T> {
    /// `length` cells from a given one on, which may run past the end of its row.
    #[inline(always)]
    pub fn run(self, row: u32, column: usize, length: usize) -> &'a [T] {
        let start = row as usize * (self.stride & u32::MAX >> 1) as usize + column as u32 as usize;
        &self.cells[start..start + length as u32 as usize]
    }

    #[inline(always)]
    pub fn stride(self) -> usize {
        self.stride as usize
    }

    /// Whether the matrix is too large for the second cache, so that reading it means waiting.
    #[inline(always)]
    pub fn is_distant(self) -> bool {
        size_of_val(self.cells) > 1 << 20
    }

    /// Asks for runs that will soon be read. The processor cannot foresee rows taken from a list.
    #[inline(always)]
    pub fn prefetch<S: Lanes>(self, simd: S, rows: &[u32], column: usize, length: usize) {
        for &row in rows {
            let start = row as usize * self.stride as usize + column;
            for place in (start..start + length).step_by(64 / size_of::<T>()) {
                simd.prefetch(self.cells, place);
            }
        }
    }
}

impl<T: Copy + Default> Matrix<T> {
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
        (self.rows, self.columns, self.stride) = (rows, columns, columns);
    }

    /// A copy of some rows' cells in some columns.
    #[must_use]
    pub fn subset(&self, rows: &[u32], columns: &[u32]) -> Self {
        let mut subset = Self::zeros(rows.len(), columns.len());
        for (out, &row) in subset.cells.chunks_mut(columns.len()).zip(rows) {
            let row = self.row(row as usize);
            out.iter_mut()
                .zip(columns)
                .for_each(|(out, &column)| *out = row[column as usize]);
        }
        subset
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
        Rows {
            cells: &self.cells,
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
