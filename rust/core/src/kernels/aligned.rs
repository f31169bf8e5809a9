//! Storage that starts on a cache line. A vector that straddles two lines costs double to move.

use std::ops::{Deref, DerefMut};

#[derive(Default)]
pub struct Aligned<T> {
    cells: Vec<T>,
    start: usize,
}

impl<T: Copy + Default> Aligned<T> {
    pub fn zeros(length: usize) -> Self {
        let mut cells = vec![T::default(); length + 64 / size_of::<T>()];
        let start = cells.as_ptr().addr().wrapping_neg() % 64 / size_of::<T>();
        cells.truncate(start + length);
        Self { cells, start }
    }

    /// Changes the length, keeping the allocation if it can. The cells are then arbitrary.
    #[inline]
    pub fn resize(&mut self, length: usize) {
        if self.start + length <= self.cells.capacity() {
            self.cells.resize(self.start + length, T::default());
        } else {
            *self = Self::zeros(length);
        }
    }
}

impl<T: Copy + Default> From<&[T]> for Aligned<T> {
    fn from(cells: &[T]) -> Self {
        let mut copy = Self::zeros(cells.len());
        copy.copy_from_slice(cells);
        copy
    }
}

impl<T: Copy + Default> Clone for Aligned<T> {
    fn clone(&self) -> Self {
        Self::from(&self[..])
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.cells[self.start..]
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.cells[self.start..]
    }
}

/// A number for each column. Whatever lies past the last column means nothing.
pub type Vector = Aligned<f64>;

/// The length of a [`Vector`].
pub const fn padded(columns: usize) -> usize {
    columns.next_multiple_of(32)
}
