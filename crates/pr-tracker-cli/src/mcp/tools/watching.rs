//! The tools that watch pull requests for a session.

use super::{OFFSET, PR, detail};
use crate::mcp::page::{List, Page, Rank};
use crate::mcp::tool::{Answer, Carried, Parameter, Shape, Tool, ToolAccess};

pub(super) const TOOLS: &[Tool] = &[
    Tool {
        name: "subscribe",
        title: "Watch a pull request",
        description: "Watch a GitHub pull request for this session. From then on pr-tracker polls GitHub for it with \
                      the user's token, until it merges or closes, and queues its failing checks, reviews, comments \
                      and conflicts. Returns how it stands now, as `baseline`; none of that comes again as news.",
        parameters: &[
            PR,
            Parameter {
                name: "wake_on_green",
                shape: Shape::Flag,
                required: false,
                description: "Wake the session when all checks pass, too. Use it only if you have work to do then",
            },
        ],
        result: &[("url", "string"), ("baseline", "object or null"), ("warning", "string or null")],
        effect: ToolAccess::Adds,
        asks_github: true,
        run: |client, call, arguments| {
            let pr = arguments.text("pr").unwrap_or_default();
            let page = Page::new(client.subscribe(call, &pr, arguments.flag("wake_on_green"))?);
            Ok(Answer::new(detail::fit(page, 0, &detail::OF_BASELINE, "show for this pr, with comments true and")))
        },
    },
    Tool {
        name: "unsubscribe",
        title: "Stop watching a pull request",
        description: "Stop watching a pull request for this session, and discard its unread events. Other sessions \
                      keep theirs, and nothing changes on GitHub.",
        parameters: &[PR],
        result: &[("url", "string or null"), ("was_tracked", "boolean")],
        effect: ToolAccess::Removes,
        asks_github: false,
        run: |client, call, arguments| {
            client.unsubscribe(call, &arguments.text("pr").unwrap_or_default()).map(Answer::new)
        },
    },
    Tool {
        name: "defer",
        title: "Hand a pull request's move back",
        description: "Say that you cannot go on with a watched pull request, and why. The user is shown the reason. \
                      With `until` it waits for that pull request instead, and this session is woken when that \
                      merges or closes. It lasts until new work comes or you push. Returns the next move.",
        parameters: &[
            Parameter { required: false, ..PR },
            Parameter {
                name: "text",
                shape: Shape::Text,
                required: true,
                description: "Why, in one line for the user, such as: I need your decision on the rounding",
            },
            Parameter {
                name: "until",
                shape: Shape::Text,
                required: false,
                description: "The pull request to wait for: its URL, or a number in the same repository",
            },
        ],
        result: &[("owner", "string"), ("reason", "string"), ("since", "integer"), ("detail", "string")],
        effect: ToolAccess::Adds,
        asks_github: false,
        run: |client, call, arguments| {
            let [pr, text] = ["pr", "text"].map(|name| arguments.text(name).unwrap_or_default());
            client.defer(call, &pr, &text, arguments.text("until")).map(Answer::new)
        },
    },
    Tool {
        name: "subscriptions",
        title: "List the watched pull requests",
        description: "List the open pull requests that this session watches, as they were last read. Just after \
                      start-up it waits up to 30 seconds for the checked-out branch's pull request to be found.",
        parameters: &[OFFSET],
        result: &[("session_id", "string"), ("prs", "array"), ("warning", "string or null")],
        effect: ToolAccess::Reads,
        asks_github: false,
        run: |client, call, arguments| {
            let prs: List = ("/prs", |pr| Rank::first_if(pr["next_move"]["owner"] == "agent"));
            let page = Page::new(client.subscriptions(call)?);
            Ok(Answer::new(page.turn_to(arguments.count("offset"), &[prs], "subscriptions with")))
        },
    },
    Tool {
        name: "pending_events",
        title: "Read the news",
        description: "Read this session's unread pull request events, with their evidence, and mark them read. \
                      `dropped` says how many older ones were lost because the queue was full. Call it again only \
                      if `remaining` is above zero; never poll it.",
        parameters: &[],
        result: &[("message", "string"), ("events", "array"), ("dropped", "integer"), ("remaining", "integer")],
        effect: ToolAccess::Advances,
        asks_github: false,
        run: |client, call, _| {
            let pending = client.pending_events(call)?;
            let text = match pending.remaining {
                0 => pending.message.clone(),
                count => format!("{}\nCall pending_events again for the other {count}.", pending.message),
            };
            let answer = Answer::new(&pending);
            Ok(Answer { text: Some(text), claim: pending.claim.map(Carried::Events), ..answer })
        },
    },
];
