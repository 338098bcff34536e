//! The envelope of a GraphQL reply, and what its status and errors mean.

use serde::Deserialize;
use serde_json::Value;

/// The body of a reply. Whatever is missing or malformed is empty.
#[derive(Debug, Default)]
pub struct Body {
    /// What was asked for, as far as GitHub got.
    pub data: Value,
    /// What it could not give.
    pub errors: Vec<GraphQlError>,
    /// Why it refused the request as a whole.
    pub message: String,
}

/// An item of `errors`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct GraphQlError {
    /// `None` for a query that does not fit the schema.
    #[serde(rename = "type")]
    pub kind: Option<ErrorType>,
    /// GitHub's own words.
    pub message: String,
    path: Option<Vec<Value>>,
    extensions: Value,
}

/// An error's `type`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ErrorType {
    /// It is gone, or hidden from this token.
    NotFound,
    /// This token may not read it.
    #[serde(alias = "INSUFFICIENT_SCOPES")]
    Forbidden,
    /// The hourly quota is spent.
    #[serde(alias = "RATE_LIMIT")]
    RateLimited,
    /// The query asks for too much.
    #[serde(alias = "MAX_NODE_LIMIT_EXCEEDED")]
    ResourceLimitsExceeded,
    /// Any other.
    #[serde(other)]
    Other,
}

/// What became of a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// GitHub ran it, wholly or in part.
    Executed,
    /// A primary or secondary rate limit stopped it.
    RateLimited,
    /// The token is not accepted.
    Unauthorized,
    /// GitHub gave up on it, so a smaller one may succeed.
    TimedOut,
    /// Something answered that is not GitHub's API, such as a network's login page.
    NotGraphQl,
    /// Any other status.
    Failed,
}

impl GraphQlError {
    /// The keys and indexes that lead to the field; empty if the error names none.
    pub fn path(&self) -> &[Value] {
        self.path.as_deref().unwrap_or_default()
    }

    /// Whether the token may not read the field, so that asking again is in vain.
    pub fn is_refusal(&self) -> bool {
        self.kind == Some(ErrorType::Forbidden)
    }

    /// Whether the organisation wants the token authorised for single sign-on.
    pub fn needs_sso(&self) -> bool {
        self.extensions["saml_failure"] == true
    }
}

impl Body {
    /// Reads a reply's bytes.
    pub fn parse(bytes: &[u8]) -> Self {
        let mut json: Value = serde_json::from_slice(bytes).unwrap_or_default();
        let errors = json["errors"].as_array().into_iter().flatten();
        Self {
            errors: errors.map(|error| GraphQlError::deserialize(error).unwrap_or_default()).collect(),
            message: json["message"].as_str().unwrap_or_default().to_owned(),
            data: json.get_mut("data").map(Value::take).unwrap_or_default(),
        }
    }

    /// `says_to_wait` is set if the headers have a `retry-after`, or show no quota left.
    pub fn outcome(&self, status: u16, says_to_wait: bool) -> Outcome {
        let says = |text: &str, words: &str| text.to_lowercase().contains(words);
        let any = |kind: ErrorType, words: &str| {
            let fits = |error: &GraphQlError| error.path().is_empty() && says(&error.message, words);
            self.errors.iter().any(|error| error.kind == Some(kind) || fits(error))
        };
        match status {
            _ if any(ErrorType::RateLimited, "rate limit") => Outcome::RateLimited,
            429 => Outcome::RateLimited,
            403 if says_to_wait || says(&self.message, "rate limit") => Outcome::RateLimited,
            401 => Outcome::Unauthorized,
            502 | 504 => Outcome::TimedOut,
            200 if any(ErrorType::ResourceLimitsExceeded, "timeout") => Outcome::TimedOut,
            200 if self.data.is_null() && self.errors.is_empty() => Outcome::NotGraphQl,
            200 => Outcome::Executed,
            _ => Outcome::Failed,
        }
    }

    /// The errors at or below `path`.
    pub fn errors_under<'a>(&'a self, path: &'a [Value]) -> impl Iterator<Item = &'a GraphQlError> {
        self.errors.iter().filter(|error| error.path().starts_with(path))
    }

    /// Whether an error has no path, so that it may be the cause of any null in the data.
    pub fn has_stray_error(&self) -> bool {
        self.errors.iter().any(|error| error.path().is_empty())
    }
}
