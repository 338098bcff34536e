//! `pr-tracker.node`: the bridge's operations, off the main thread. `index.js` gives them their signatures.

// napi registers each export from a constructor, which is unsafe code of its own.
#![allow(unsafe_code)]

mod tokens;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use napi::bindgen_prelude::{AsyncTask, Object};
use napi::{Env, Error, Result, Task};
use napi_derive::napi;
use pr_tracker_bridge::{Call, Tracker, envelope};

/// What a main thread has, and the executable is tested with.
const STACK_BYTES: usize = 8 << 20;

/// A tracker.
#[napi]
pub struct Handle(Tracker);

#[napi]
impl Handle {
    /// Throws an error whose message is an envelope.
    #[napi(constructor, catch_unwind)]
    pub fn new(options: String, ask_for_token: Option<tokens::Ask>) -> Result<Self> {
        pr_tracker_bridge::open(&options, ask_for_token.map(tokens::provider))
            .map(Self)
            .map_err(|fault| Error::from_reason(envelope(Err(fault))))
    }

    /// Runs a method in libuv's pool, which is quickest, and only fit for one that ends soon.
    #[napi(catch_unwind)]
    pub fn call_in_pool(&self, name: String, arguments: String, payload: String) -> AsyncTask<Job> {
        AsyncTask::new(Job { tracker: self.0.clone(), name, arguments, payload })
    }

    /// Runs a method on a thread of its own.
    #[napi(catch_unwind)]
    pub fn call_on_thread<'env>(
        &self,
        env: &'env Env,
        name: String,
        arguments: String,
        payload: String,
        cancellation: Option<&Cancellation>,
    ) -> Result<Object<'env>> {
        let job = Job { tracker: self.0.clone(), name, arguments, payload };
        let flag = cancellation.map(|cancellation| Arc::clone(&cancellation.0)).unwrap_or_default();
        let (deferred, promise) = env.create_deferred()?;
        thread::Builder::new().name("pr-tracker".to_owned()).stack_size(STACK_BYTES).spawn(move || {
            let result = job.run(&|| flag.load(Ordering::Relaxed));
            deferred.resolve(move |_| Ok(result));
        })?;
        Ok(promise)
    }
}

/// One call of a method.
pub struct Job {
    tracker: Tracker,
    name: String,
    arguments: String,
    payload: String,
}

impl Job {
    fn run(&self, cancelled: &dyn Fn() -> bool) -> String {
        let call = Call { tracker: &self.tracker, payload: &self.payload, cancelled };
        envelope(pr_tracker_bridge::call(&call, &self.name, &self.arguments))
    }
}

impl Task for Job {
    type Output = String;
    type JsValue = String;

    fn compute(&mut self) -> Result<String> {
        Ok(self.run(&|| false))
    }

    fn resolve(&mut self, _: Env, result: String) -> Result<String> {
        Ok(result)
    }
}

/// Ends a wait. Dropping it does too, so that no wait outlives a worker thread.
#[napi]
#[derive(Default)]
pub struct Cancellation(Arc<AtomicBool>);

#[napi]
impl Cancellation {
    /// One that has not been cancelled.
    #[napi(constructor, catch_unwind)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks the wait to end.
    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Drop for Cancellation {
    fn drop(&mut self) {
        self.cancel();
    }
}

/// Calls a function that needs no tracker.
#[napi(catch_unwind)]
pub fn call_function(name: String, arguments: String) -> String {
    envelope(pr_tracker_bridge::call_function(&name, &arguments))
}

/// The package's version.
#[napi]
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
