//! Large arrays of bytes or doubles, which the core reads where they lie.

use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::{Pod, cast_slice};
use itemkey_core::kernels::Shared;
use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::buffer::{Element, PyBuffer};
use pyo3::prelude::*;

/// The fewest bytes that are read in place. Below this a copy, whose rows are aligned, pays.
const LEAST_SHARED: usize = 1 << 19;

/// An array of `N`, read as cells of `T` for as long as its buffer is held.
struct Exported<N, T>(PyBuffer<N>, PhantomData<T>);

impl<N: Element + Pod, T: Pod> AsRef<[T]> for Exported<N, T> {
    #[expect(unsafe_code)]
    fn as_ref(&self) -> &[T] {
        let start = self.0.buf_ptr().cast::<N>();
        // SAFETY: `PyBuffer` has checked the type and alignment, and `share` the layout. The
        // exporter keeps the memory in place until the buffer is released, which is after this
        // borrow ends. As for any array that is read without the GIL, the caller must not write
        // to it during a call.
        cast_slice(unsafe { std::slice::from_raw_parts(start, self.0.item_count()) })
    }
}

/// An array of `N` as cells of `T`; None unless it is large and lies in rows.
pub fn share<N, T>(values: &Bound<PyUntypedArray>) -> Option<Shared<T>>
where
    N: Element + Pod + Send + Sync,
    T: Pod + Send + Sync,
{
    if values.len() * size_of::<N>() < LEAST_SHARED || !values.is_c_contiguous() {
        return None;
    }
    let buffer = PyBuffer::<N>::get(values).ok()?;
    Some(Arc::new(Exported(buffer, PhantomData)))
}
