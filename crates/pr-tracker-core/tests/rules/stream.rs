//! The stream's types cover every kind of event.

use pr_tracker_core::event::{EventKind, StoredEvent};
use pr_tracker_core::stream::{Change, Content, Cursor, StreamEvent};

#[test]
fn every_kind_has_a_member_that_survives_json() {
    let pr = pr_tracker_core::extract_urls("https://github.com/acme/web/pull/7").remove(0);
    for &kind in EventKind::ALL {
        let content = Content::of(StoredEvent::new(kind, String::new()));
        let event = content.at(Cursor { stream: 1, change: 1 }, Change::Raised, pr.clone(), None);
        let json = serde_json::to_value(&event).unwrap();
        assert_eq!((event.data.kind(), json["kind"].as_str()), (kind.name(), Some(kind.name())));
        assert_eq!(serde_json::from_value::<StreamEvent>(json).unwrap(), event);
    }
}
