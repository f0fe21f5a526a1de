//! regopt's errors as exceptions, and a plug-in's exceptions as errors.

use pyo3::exceptions::{PyException, PyKeyboardInterrupt, PyMemoryError};
use pyo3::prelude::*;
use std::cell::RefCell;

pyo3::create_exception!(regopt, Error, PyException, "A failed check, run or write.");
pyo3::create_exception!(regopt, InputError, Error, "Bad input or usage.");

thread_local! {
    /// Ctrl-C, on its way out through regopt's frames.
    static INTERRUPTION: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}

pub fn exception(error: regopt::Error) -> PyErr {
    match error {
        regopt::Error::Input(message) => InputError::new_err(message),
        other => Error::new_err(other.to_string()),
    }
}

/// Runs Python's signal handlers, and says whether one has raised an exception.
pub fn is_interrupted() -> bool {
    INTERRUPTION.with_borrow(Option::is_some) || {
        let raised = Python::attach(|py| py.check_signals().err());
        raised
            .map(|raised| INTERRUPTION.set(Some(raised)))
            .is_some()
    }
}

/// Does regopt's work while other threads may run. Ctrl-C wins over whatever it returns.
pub fn outside<T: Send>(
    py: Python,
    work: impl FnOnce() -> regopt::Result<T> + Send,
) -> PyResult<T> {
    let outcome = py.detach(work);
    INTERRUPTION.take().map_or(outcome.map_err(exception), Err)
}

/// Calls a plug-in. Its exception becomes an error that holds the traceback.
pub fn inside<T>(call: impl FnOnce(Python) -> PyResult<T>) -> regopt::Result<T> {
    let interrupted = || regopt::Error::Killed("interrupted".into());
    if is_interrupted() {
        return Err(interrupted());
    }
    Python::attach(|py| {
        call(py).map_err(|raised| {
            if raised.is_instance_of::<PyKeyboardInterrupt>(py) {
                INTERRUPTION.set(Some(raised));
                return interrupted();
            } else if raised.is_instance_of::<PyMemoryError>(py) {
                return regopt::Error::OutOfMemory;
            }
            let frames = raised.traceback(py).and_then(|frames| frames.format().ok());
            let text = format!("{raised}\n{}", frames.unwrap_or_default());
            regopt::Error::Failure(text.trim_end().into())
        })
    })
}
