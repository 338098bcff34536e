//! What a comment's text amounts to, and what of it is quoted. It is worked out once, as the comment comes in.

use serde::{Deserialize, Serialize};

use super::{AuthorTrust, Comment, ReviewState, Source, body_digest, is_signed};
use crate::base::text::Text;
use crate::pr::bots::{self, Bot, BotSays, Place};
use crate::pr::chatter::{is_chatter, person_quote};
use crate::pr::markdown::{Document, mentions_in};
use crate::settings::Settings;

const MAX_BODY_CHARS: usize = 8000;

/// What a text amounts to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Says {
    /// A person may want something of the PR's author, or a bot has found something.
    Request,
    /// A person thanks, assents, or gives a bot a command.
    Assent,
    /// A person talks only to other people.
    Aside,
    /// A bot is still working.
    Reviewing,
    /// A bot says that its finding is fixed or withdrawn.
    Addressed,
    /// A bot's summary, limit or report.
    #[default]
    Report,
}

/// What was made of a comment's text as it was posted, which is not kept.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reading {
    /// What it amounts to.
    pub says: Says,
    /// Stands for a bot's finding without its counters, times and boilerplate.
    pub finding_key: Option<String>,
    /// Stands for the text without its hidden comments.
    pub visible_key: String,
    /// The logins that it mentions. They are part of the text, so they are never stored.
    #[serde(skip)]
    pub(crate) mentions: Vec<String>,
    /// It opens with a slash command, which any bot may answer.
    #[serde(skip)]
    pub(crate) is_command: bool,
}

impl Comment {
    /// Fills in everything that comes from the text as it was posted. Its source, thread and author must be set.
    ///
    /// `us` holds the watching login and the PR's author. If it is empty, any mention may be of us.
    pub fn with_body(mut self, raw: &str, us: &[&str], settings: &Settings) -> Self {
        let Self { author, .. } = &mut self;
        let has_plain_account = bots::known(&author.login).is_some_and(|bot| bot.has_plain_account(&author.login));
        author.is_bot =
            !author.is_viewer && (author.is_bot || has_plain_account || author.is_in(&settings.notify.bots));

        let (quote, reading) = self.read(raw, us, settings);
        Self {
            body: Some(Text::block(&quote, MAX_BODY_CHARS)),
            body_digest: body_digest(raw),
            signed: is_signed(raw, &settings.notify.signatures),
            reading: Some(Reading { visible_key: visible_key(raw), ..reading }),
            ..self
        }
    }

    /// What `body` holds, with another bound.
    pub fn quote(&self, raw: &str, max_chars: usize, settings: &Settings) -> Text {
        Text::block(&self.read(raw, &[], settings).0, max_chars)
    }

    /// What it amounts to. A change request asks for something whatever its text.
    pub fn says(&self) -> Says {
        match &self.reading {
            _ if self.review_state == Some(ReviewState::ChangesRequested) => Says::Request,
            Some(reading) => reading.says,
            // An earlier release stored it, without the hidden markers that bots are read by.
            None if self.author.is_bot && (self.opens_thread() || self.trust == AuthorTrust::TrustedBot) => {
                Says::Request
            }
            None if self.author.is_bot => Says::Report,
            None => person_says(&Document::parse(self.body.as_deref().unwrap_or_default()), &[], &[]),
        }
    }

    /// Changes when what it says does, which is not with every edit.
    pub fn text_key(&self) -> &str {
        let reading = self.reading.as_ref().filter(|_| self.body.is_some());
        reading.map_or(&self.body_digest, |reading| reading.finding_key.as_ref().unwrap_or(&reading.visible_key))
    }

    fn read(&self, raw: &str, us: &[&str], settings: &Settings) -> (String, Reading) {
        if self.author.is_bot {
            return self.read_bot(raw, settings);
        }
        let document = Document::parse(raw);
        let says = person_says(&document, us, &settings.notify.bots);
        let is_command = raw.trim_start().starts_with('/');
        (person_quote(&document), Reading { says, mentions: document.mentions(), is_command, ..Reading::default() })
    }

    fn read_bot(&self, raw: &str, settings: &Settings) -> (String, Reading) {
        let place = match self.source {
            Source::Conversation => Place::Comment,
            Source::ReviewSummary => Place::Review,
            Source::InlineReview if self.opens_thread() => Place::ThreadOpening,
            Source::InlineReview => Place::ThreadReply,
        };
        let is_reviewer = bots::known(&self.author.login).is_some_and(Bot::is_reviewer);
        let is_trusted = self.author.is_in(&settings.notify.trusted);
        // The user wants to hear this bot, even if its row says that it only reports.
        let text = bots::read(if is_trusted && !is_reviewer { "" } else { &self.author.login }, place, raw);
        let says = match text.says {
            // Any workflow can echo a stranger.
            _ if self.source != Source::InlineReview && !is_reviewer && !is_trusted => Says::Report,
            BotSays::Finding => Says::Request,
            BotSays::Reviewing => Says::Reviewing,
            BotSays::Addressed => Says::Addressed,
            BotSays::Other => Says::Report,
        };
        let mentions = if raw.contains('@') { Document::parse(raw).mentions() } else { Vec::new() };
        (text.quote, Reading { says, finding_key: Some(text.finding_key), mentions, ..Reading::default() })
    }
}

fn person_says(document: &Document, us: &[&str], extra_bots: &[String]) -> Says {
    let proses: Vec<String> = document.blocks.iter().map(|block| block.prose()).collect();
    let anyone: Vec<&str> = proses.iter().flat_map(|prose| mentions_in(prose)).collect();
    // Chatter that would still be chatter if it were addressed to us is addressed to nobody in particular.
    if is_chatter(document, &anyone[..anyone.len().min(1)], extra_bots) {
        Says::Assent
    } else if !us.is_empty() && is_chatter(document, us, extra_bots) {
        Says::Aside
    } else {
        Says::Request
    }
}

/// Feedback queues store these, so a change here would queue again what sessions have acknowledged.
fn visible_key(raw: &str) -> String {
    let mut pieces = raw.split("<!--");
    let mut shown = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once("-->") {
            Some((_, after)) => shown.push_str(after),
            None => shown.extend(["<!--", piece]),
        }
    }
    let shown = Text::block(shown.trim(), MAX_BODY_CHARS);
    body_digest(if shown.is_cut() { raw } else { &shown })
}
