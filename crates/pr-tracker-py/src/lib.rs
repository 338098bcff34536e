//! `pr_tracker._native`: the bridge's operations, with the GIL released. `python/pr_tracker` gives them types.

use std::cell::RefCell;

use pr_tracker_bridge::{Call, Fault, envelope};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

#[pyclass(frozen, module = "pr_tracker._native")]
struct Handle(pr_tracker_bridge::Tracker);

#[pymethods]
impl Handle {
    /// Raises `ValueError(code, message)`.
    #[new]
    fn new(options: &str) -> PyResult<Self> {
        let opened = pr_tracker_bridge::open(options);
        opened.map(Self).map_err(|Fault { code, message }| PyValueError::new_err((code, message)))
    }

    fn call(
        &self,
        py: Python<'_>,
        name: &str,
        arguments: &str,
        payload: &str,
        is_cancelled: Option<Py<PyAny>>,
    ) -> PyResult<String> {
        py.detach(|| {
            let raised = RefCell::new(None);
            let cancelled = || {
                raised.borrow().is_some()
                    || should_stop(is_cancelled.as_ref()).unwrap_or_else(|error| {
                        raised.replace(Some(error));
                        true
                    })
            };
            let call = Call { tracker: &self.0, payload, cancelled: &cancelled };
            let result = pr_tracker_bridge::call(&call, name, arguments);
            raised.into_inner().map_or_else(|| Ok(envelope(result)), Err)
        })
    }
}

/// Runs Python's signal handlers, so that Ctrl-C ends a wait. So does the interpreter shutting down.
fn should_stop(is_cancelled: Option<&Py<PyAny>>) -> PyResult<bool> {
    let ask = |py: Python<'_>| {
        py.check_signals()?;
        is_cancelled.map_or(Ok(false), |is_cancelled| is_cancelled.call0(py)?.is_truthy(py))
    };
    Python::try_attach(ask).unwrap_or(Ok(true))
}

#[pyfunction]
fn call_function(py: Python<'_>, name: &str, arguments: &str) -> String {
    py.detach(|| envelope(pr_tracker_bridge::call_function(name, arguments)))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Handle, call_function};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
