//! Large arrays of bytes or doubles, which the core reads where they lie.

use std::sync::Arc;

use bytemuck::{Pod, cast_slice};
use itemkey_core::kernels::Shared;
use numpy::{Element, PyArray2, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::running::run;

/// The fewest bytes that are not copied, for many fits and for one. A copy has aligned rows, and
/// does not change if the caller's array does.
const LEAST_SHARED: [usize; 2] = [1 << 25, 1 << 19];

struct ArrayCells<T: 'static> {
    _array: Py<PyUntypedArray>,
    cells: &'static [T],
}

impl<T> AsRef<[T]> for ArrayCells<T> {
    fn as_ref(&self) -> &[T] {
        self.cells
    }
}

/// An array of `N` as cells of `T`; None unless it is large and lies in rows.
#[expect(unsafe_code)]
pub fn share<N: Element + Pod, T: Pod + Send + Sync>(
    values: &Bound<PyUntypedArray>,
    once: bool,
) -> Option<Shared<T>> {
    if values.len() * size_of::<N>() < LEAST_SHARED[usize::from(once)] || !values.is_c_contiguous()
    {
        return None;
    }
    let start =
        Some(values.cast::<PyArray2<N>>().ok()?.data()).filter(|start| start.is_aligned())?;
    // SAFETY: the array is contiguous and aligned. NumPy neither frees nor resizes it while `_array`
    // refers to it, and the slice is lent out only for the life of that struct. As for any array
    // that is read without the GIL, the caller must not write to it during a call.
    let cells = cast_slice(unsafe { std::slice::from_raw_parts(start, values.len()) });
    let _array = values.clone().unbind();
    Some(Arc::new(ArrayCells { _array, cells }))
}

pub fn shared_bytes(values: &Bound<PyUntypedArray>, once: bool) -> Option<Shared<u8>> {
    share::<u8, u8>(values, once).or_else(|| share::<i8, u8>(values, once))
}

/// For an array that may be shared, a number by which to tell that it has changed between calls.
#[pyfunction]
pub fn shared_checksum(values: &Bound<PyUntypedArray>) -> PyResult<Option<u32>> {
    let Some(shared) = shared_bytes(values, false).or_else(|| share::<f64, u8>(values, false))
    else {
        return Ok(None);
    };
    run(values.py(), None, |_| {
        Ok(Some(crc32fast::hash((*shared).as_ref())))
    })
}
