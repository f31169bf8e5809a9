//! Running the core without the GIL, and bringing its errors back.

use std::cell::Cell;
use std::num::NonZero;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use itemkey_core::{Error, Executor, Result};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pyo3::import_exception!(itemkey.errors, InputError);

pyo3::create_exception!(
    itemkey._core,
    ResponseError,
    PyValueError,
    "One response cannot be used. The arguments are the problem, the row and the column."
);

/// More threads than this for each core only get in each other's way.
const MOST_THREADS_PER_CORE: usize = 4;

/// How often to look for Ctrl-C. Each look takes the GIL from any other Python thread.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// How many threads a call would use: `n_jobs`, or `OMP_NUM_THREADS`, or one for each core.
#[pyfunction]
pub fn threads(n_jobs: Option<usize>) -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));
    let from_environment = || {
        std::env::var("OMP_NUM_THREADS")
            .ok()?
            .split(',')
            .next()?
            .trim()
            .parse()
            .ok()
    };
    n_jobs
        .or_else(from_environment)
        .filter(|&threads| threads > 0)
        .unwrap_or(*CORES)
        .min(MOST_THREADS_PER_CORE * *CORES)
}

/// Runs `work` with the GIL released, taking it back now and then to look for Ctrl-C.
pub fn run<T: Send>(
    py: Python,
    n_jobs: Option<usize>,
    work: impl FnOnce(&Executor) -> Result<T> + Send,
) -> PyResult<T> {
    let threads = threads(n_jobs);
    let outcome = py.detach(|| {
        let looked = Cell::new(Instant::now());
        let watch = || {
            if looked.get().elapsed() < SIGNAL_INTERVAL {
                return Ok(());
            }
            let signals = Python::try_attach(|py| py.check_signals());
            looked.set(Instant::now());
            signals.unwrap_or(Ok(())).map_err(from_python)
        };
        work(&Executor::new(threads, Some(&watch)))
    });
    outcome.map_err(to_python)
}

/// For something that Python should never have asked for.
pub fn unknown(name: &str) -> PyErr {
    PyValueError::new_err(format!("the core knows no {name:?}"))
}

pub fn from_python(error: PyErr) -> Error {
    Error::Caller(Box::new(error))
}

pub fn to_python(error: Error) -> PyErr {
    match error {
        Error::Response {
            person,
            item,
            problem,
        } => ResponseError::new_err((problem.to_string(), person, item)),
        Error::Input(problem) => InputError::new_err(("unusable", problem)),
        Error::Caller(cause) => cause.downcast().map_or_else(
            |other| PyValueError::new_err(other.to_string()),
            |error| *error,
        ),
        other => PyValueError::new_err(other.to_string()),
    }
}
