//! Columns of cells, on their way to a table.

use itemkey_core::kernels::{self, Text};
use numpy::{PyReadonlyArray1, PyReadwriteArray1, PyUntypedArray};
use pyo3::prelude::*;

use crate::responses::with_sheet;
use crate::running::run;

/// The parts of a [`Text`].
type Buffers<'py> = (
    PyReadonlyArray1<'py, i64>,
    PyReadonlyArray1<'py, u8>,
    Option<(PyReadonlyArray1<'py, u8>, usize)>,
);

/// Numbers the cells of some runs of Arrow's text, end to end, and gives the letter that each
/// number stands for. None unless every cell is one letter or none, which is then given as 0.
#[pyfunction]
pub fn number_letters(
    runs: Vec<Buffers>,
    mut out: PyReadwriteArray1<u8>,
) -> PyResult<Option<Vec<u8>>> {
    let mut out = out.as_slice_mut()?;
    let mut letters = Vec::new();
    for (offsets, data, validity) in &runs {
        let text = Text {
            offsets: offsets.as_slice()?,
            data: data.as_slice()?,
            validity: match validity {
                Some((bits, start)) => Some((bits.as_slice()?, *start)),
                None => None,
            },
        };
        let places = out
            .split_off_mut(..text.offsets.len() - 1)
            .unwrap_or_default();
        if !text.number_letters(&mut letters, places) {
            return Ok(None);
        }
    }
    Ok(Some(letters))
}

/// Replaces each code with its entry in `lookup`, or with 0 if it has none.
#[pyfunction]
pub fn recode(mut codes: PyReadwriteArray1<u8>, lookup: &[u8]) -> PyResult<()> {
    let pairs = (0..=u8::MAX).zip(lookup.iter().copied());
    kernels::recode(codes.as_slice_mut()?, pairs.filter(|&(_, new)| new != 0));
    Ok(())
}

/// Writes the numbers as bytes, in the order in which they lie, with 255 for a blank. False unless
/// all are small and whole.
#[pyfunction]
pub fn as_bytes(
    values: &Bound<PyUntypedArray>,
    blanks: Vec<f64>,
    mut out: PyReadwriteArray1<u8>,
) -> PyResult<bool> {
    let out = out.as_slice_mut()?;
    with_sheet(values, &blanks, false, |sheet| {
        run(values.py(), None, |executor| sheet.as_bytes(out, executor))
    })
}
