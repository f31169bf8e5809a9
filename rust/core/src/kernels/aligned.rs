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
        #[cfg(target_os = "linux")]
        ask_for_huge_pages(&mut cells);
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

/// Touching a large array's memory for the first time, 4 KB at a go, takes longer than filling it.
#[cfg(target_os = "linux")]
#[expect(unsafe_code)]
fn ask_for_huge_pages<T>(cells: &mut [T]) {
    const HUGE: usize = 1 << 21;
    let start = cells.as_mut_ptr().cast::<u8>();
    let size = size_of_val(cells);
    if size >= 2 * HUGE {
        let skipped = start.addr().wrapping_neg() % HUGE;
        // SAFETY: the range lies within `cells`, and this advice changes no contents. A refusal is harmless.
        unsafe {
            libc::madvise(
                start.wrapping_add(skipped).cast(),
                (size - skipped) / HUGE * HUGE,
                libc::MADV_HUGEPAGE,
            )
        };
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
