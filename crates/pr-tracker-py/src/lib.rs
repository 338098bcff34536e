//! `pr_tracker._native`: the bridge's operations, with the GIL released. `python/pr_tracker` gives them types.

use std::cell::RefCell;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pr_tracker_bridge::{Call, Fault, Refresher, SteppedWait, TokenProvider, envelope};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

#[pyclass(frozen, module = "pr_tracker._native")]
struct Handle {
    tracker: pr_tracker_bridge::Tracker,
    refresher: Refresher,
}

#[pymethods]
impl Handle {
    /// Raises `ValueError(code, message)`.
    #[new]
    fn new(options: &str, token_provider: Option<Py<PyAny>>) -> PyResult<Self> {
        let opened = pr_tracker_bridge::open(options, token_provider.map(provider));
        let tracker = opened.map_err(|Fault { code, message, .. }| PyValueError::new_err((code, message)))?;
        Ok(Self { tracker, refresher: Refresher::default() })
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
            let call = Call { tracker: &self.tracker, payload, cancelled: &cancelled };
            let result = pr_tracker_bridge::call(&call, name, arguments);
            raised.into_inner().map_or_else(|| Ok(envelope(result)), Err)
        })
    }
}

/// A wait in steps. `begin` and `step` give its envelope once it has ended. Only one thread may use it at a time.
#[pyclass(frozen, module = "pr_tracker._native")]
struct Wait(Mutex<SteppedWait>);

#[pymethods]
impl Wait {
    #[new]
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn begin(
        &self,
        py: Python<'_>,
        handle: &Handle,
        name: &str,
        arguments: &str,
        payload: &str,
        is_cancelled: Py<PyAny>,
    ) -> Option<String> {
        py.detach(|| {
            let cancelled = || should_stop(Some(&is_cancelled)).unwrap_or(true);
            let call = Call { tracker: &handle.tracker, payload, cancelled: &cancelled };
            self.lock().begin(&call, &handle.refresher, name, arguments).map(envelope)
        })
    }

    fn is_due(&self) -> bool {
        self.lock().is_due()
    }

    fn step(&self, py: Python<'_>) -> Option<String> {
        py.detach(|| self.lock().step().map(envelope))
    }

    fn cancel(&self, py: Python<'_>) {
        py.detach(|| self.lock().cancel());
    }
}

impl Wait {
    fn lock(&self) -> MutexGuard<'_, SteppedWait> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn provider(function: Py<PyAny>) -> TokenProvider {
    Box::new(move |host| {
        let ask = |py: Python<'_>| {
            let token = function.call1(py, (host,)).and_then(|token| token.extract::<String>(py));
            token.map_err(|error| error.to_string())
        };
        Python::try_attach(ask).unwrap_or_else(|| Err("Python is shutting down".to_owned()))
    })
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
    use super::{Handle, Wait, call_function};

    #[pymodule_export]
    const WAIT_PERIOD: f64 = super::SteppedWait::PERIOD.as_secs_f64();

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
