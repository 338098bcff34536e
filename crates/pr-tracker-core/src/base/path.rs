//! Paths from the user: a leading `~`, and XDG variables.

use std::path::{Path, PathBuf};

/// Puts the home folder in place of a leading `~`, as a shell would have.
pub fn expand_home(path: &Path, home: Option<&Path>) -> PathBuf {
    path.strip_prefix("~").ok().zip(home).map_or_else(|| path.to_owned(), |(rest, home)| home.join(rest))
}

/// The folder that an XDG variable names. The specification says to ignore an empty or relative value.
pub fn xdg_folder(value: PathBuf) -> Option<PathBuf> {
    value.is_absolute().then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_leading_tilde_is_the_home_folder() {
        for (typed, meant) in [("~/a", "/home/a"), ("~", "/home"), ("~b/a", "~b/a"), ("a/~", "a/~")] {
            assert_eq!(expand_home(Path::new(typed), Some(Path::new("/home"))), Path::new(meant));
        }
        assert_eq!(expand_home(Path::new("~/a"), None), Path::new("~/a"));
    }
}
