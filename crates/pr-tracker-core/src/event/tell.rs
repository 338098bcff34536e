//! A request that someone on this machine sends to a PR's agent.

use crate::base::text::Text;
use crate::event::data::RequestData;
use crate::event::{EventKind, StoredEvent, Urgency};

/// Leaves a message room for other news.
const MAX_BYTES: usize = 4000;

/// The event that carries `text`, or why it cannot be sent. It becomes one line, so that it cannot pass for other news.
pub fn request(number: u32, text: &str) -> Result<StoredEvent, String> {
    let line = Text::line(text, 2 * MAX_BYTES);
    match line.trim() {
        "" => Err("there is nothing to tell; give the request as text".to_owned()),
        line if line.len() > MAX_BYTES => {
            Err(format!("the request is over {MAX_BYTES} bytes; put it in a file, and tell the agent its path"))
        }
        line => {
            let detail = format!("request about #{number}, sent from this machine's command line: {line}");
            let event = StoredEvent::new(EventKind::Request, detail).with(RequestData { text: line.to_owned() });
            Ok(StoredEvent { urgency: Urgency::Requested, ..event })
        }
    }
}
