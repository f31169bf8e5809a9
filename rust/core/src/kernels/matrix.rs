//! The storage that kernels read.

/// The most cells that a kernel reads at once.
const SLACK: usize = 64;

/// The length of a vector of per-column results. Whatever lies past the last column means nothing.
pub const fn padded(columns: usize) -> usize {
    columns.next_multiple_of(32)
}

/// Rows end to end, with slack after the last, so that a whole vector can be read at any cell.
#[derive(Clone, Default)]
pub struct Matrix<T> {
    cells: Vec<T>,
    rows: usize,
    columns: usize,
}

impl<T: Copy + Default> Matrix<T> {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let cells = vec![T::default(); rows * columns + SLACK];
        Self {
            cells,
            rows,
            columns,
        }
    }

    /// Changes the shape, keeping the allocation. The cells are then arbitrary.
    pub fn reshape(&mut self, rows: usize, columns: usize) {
        self.cells.resize(rows * columns + SLACK, T::default());
        (self.rows, self.columns) = (rows, columns);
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
    pub fn row(&self, row: usize) -> &[T] {
        self.run(row, 0, self.columns)
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [T] {
        &mut self.cells[row * self.columns..][..self.columns]
    }

    /// `length` cells from a given one on, which may run past the end of its row.
    #[inline(always)]
    pub fn run(&self, row: usize, column: usize, length: usize) -> &[T] {
        let start = row * self.columns + column;
        &self.cells[start..start + length]
    }

    /// The cells and the slack.
    pub fn with_slack(&self) -> &[T] {
        &self.cells
    }

    pub fn cells_mut(&mut self) -> &mut [T] {
        &mut self.cells[..self.rows * self.columns]
    }
}
