//! Asking JavaScript for a token. A request's thread waits while the main thread runs the provider, which may be async.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;

use napi::Status;
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode, UnknownReturnValue};
use napi_derive::napi;
use pr_tracker_bridge::TokenProvider;

const PATIENCE: Duration = Duration::from_secs(30);

/// Takes `[question, host]`, and leads to a call of `answerToken`. It is weak, so it keeps no process alive.
pub(crate) type Ask = ThreadsafeFunction<(u32, String), UnknownReturnValue, (u32, String), Status, false, true>;

type Questions = BTreeMap<u32, mpsc::Sender<Result<String, String>>>;

fn open_questions() -> MutexGuard<'static, Questions> {
    static QUESTIONS: Mutex<Questions> = Mutex::new(BTreeMap::new());
    QUESTIONS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn provider(ask: Ask) -> TokenProvider {
    static ASKED: AtomicU32 = AtomicU32::new(0);
    Box::new(move |host| {
        let (question, (sender, answer)) = (ASKED.fetch_add(1, Ordering::Relaxed), mpsc::channel());
        open_questions().insert(question, sender);
        let is_asked = ask.call((question, host.to_owned()), ThreadsafeFunctionCallMode::NonBlocking) == Status::Ok;
        let answer = is_asked.then(|| answer.recv_timeout(PATIENCE).ok()).flatten();
        open_questions().remove(&question);
        answer.unwrap_or_else(|| Err("it did not answer".to_owned()))
    })
}

/// Answers a question with a token, or else with why there is none.
#[napi(catch_unwind)]
#[allow(dead_code, unreachable_pub, reason = "napi exports it")]
pub fn answer_token(question: u32, is_token: bool, text: String) {
    if let Some(sender) = open_questions().remove(&question) {
        let _ = sender.send(if is_token { Ok(text) } else { Err(text) });
    }
}
