//! The one path that text from GitHub takes before it is stored or shown.
