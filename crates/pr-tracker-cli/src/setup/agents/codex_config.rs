//! The MCP server, and approval for its tools, in Codex's `config.toml`.

use std::path::{Path, PathBuf};

use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike, Value};

use crate::mcp::NAME;
use crate::setup::files::managed::{Entry, ManagedFile};
use crate::setup::files::own_settings::{parse, set_keeping_comments, with_line_endings_of};
use crate::setup::files::parts::{OUR_PLUGIN, approval_entry, approved_tools};
use crate::setup::files::toml_comments::{
    comments_above_tables, keep_comments_of_removed_tables, with_new_tables_last,
};

pub(super) const SERVER: &[&str] = &["mcp_servers", NAME];
pub(super) const PLUGIN_SERVER: &[&str] = &["plugins", OUR_PLUGIN, "mcp_servers", NAME];

/// Codex gives a server only the variables that its entry names. Without these it could not find the hooks' ledger,
/// a token or gh's keyring. The plugin's entry has the same list.
const VARIABLES: &str = "GH_TOKEN GITHUB_TOKEN GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN GH_CONFIG_DIR \
    XDG_CONFIG_HOME XDG_STATE_HOME XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS CODEX_HOME \
    PR_TRACKER_CONFIG PR_TRACKER_STATE_DIR PR_TRACKER_LOG_FILE PR_TRACKER_DISCOVER \
    PR_TRACKER_GITHUB_API_URL HTTPS_PROXY https_proxy ALL_PROXY NO_PROXY no_proxy SSL_CERT_FILE \
    SSL_CERT_DIR";
const MODE: &str = "approval_mode";
const APPROVE: &str = "approve";

pub(super) struct Server {
    pub(super) path: PathBuf,
    pub(super) executable: String,
}

impl ManagedFile for Server {
    fn path(&self) -> &Path {
        &self.path
    }

    fn wire(&self, text: &str) -> Result<String, String> {
        edit(text, |document| {
            let entry = table_or_create(document, SERVER)?;
            if entry.get("command").and_then(Item::as_str) != Some(&self.executable) {
                set_keeping_comments(entry, "command", self.executable.as_str().into());
            }
            if strings(entry.get("args")) != ["mcp"] {
                set_keeping_comments(entry, "args", Array::from_iter(["mcp"]).into());
            }
            if !entry.contains_key("env_vars") {
                entry.insert("env_vars", Item::Value(Array::from_iter(VARIABLES.split_whitespace()).into()));
            }
            Ok(())
        })
    }

    fn unwire(&self, text: &str, _original: &str) -> Result<String, String> {
        edit(text, |document| {
            remove(document.as_table_mut(), SERVER);
            Ok(())
        })
    }

    fn entries(&self, text: &str) -> Result<Vec<Entry>, String> {
        let document = parse(text)?;
        let entry = |server: &Item| {
            let command = server.get("command").and_then(Item::as_str).unwrap_or_default();
            format!("{:<18}  {command} {}", "MCP server", strings(server.get("args")).join(" ")).as_str().into()
        };
        Ok(find(&document, SERVER).map(entry).into_iter().collect())
    }
}

/// The approvals for our tools. A mode that the user has chosen for a tool is kept.
pub(super) struct Approvals {
    pub(super) path: PathBuf,
    pub(super) server: &'static [&'static str],
}

impl Approvals {
    fn keys(&self, tool: &'static str) -> Vec<&'static str> {
        [self.server, &["tools", tool, MODE]].concat()
    }

    fn approved(&self, document: &DocumentMut) -> Vec<&'static str> {
        approved_tools()
            .filter(|tool| find(document, &self.keys(tool)).and_then(Item::as_str) == Some(APPROVE))
            .collect()
    }
}

impl ManagedFile for Approvals {
    fn path(&self) -> &Path {
        &self.path
    }

    fn wire(&self, text: &str) -> Result<String, String> {
        edit(text, |document| {
            let tools = table_or_create(document, &[self.server, &["tools"]].concat())?;
            for name in approved_tools() {
                let tool = tools.entry(name).or_insert(Item::Value(InlineTable::new().into()));
                let tool = tool.as_table_like_mut().ok_or(format!("`tools.{name}` is not a table"))?;
                if !tool.contains_key(MODE) {
                    tool.insert(MODE, Item::Value(APPROVE.into()));
                }
            }
            Ok(())
        })
    }

    fn unwire(&self, text: &str, _original: &str) -> Result<String, String> {
        edit(text, |document| {
            for tool in self.approved(document) {
                remove(document.as_table_mut(), &self.keys(tool));
            }
            Ok(())
        })
    }

    fn entries(&self, text: &str) -> Result<Vec<Entry>, String> {
        Ok(approval_entry(&self.approved(&parse(text)?), self.server[0]))
    }
}

/// Applies `change` to TOML text. If it changes nothing, the text comes back byte for byte.
fn edit(text: &str, change: impl FnOnce(&mut DocumentMut) -> Result<(), String>) -> Result<String, String> {
    let mut document = parse(text)?;
    let before = document.to_string();
    let comments = comments_above_tables(&mut document);
    change(&mut document)?;
    if document.to_string() == before {
        return Ok(text.to_owned());
    }
    keep_comments_of_removed_tables(&mut document, comments);
    let ending = document.trailing().as_str().unwrap_or_default();
    Ok(with_line_endings_of(text, with_new_tables_last(&before, &document.to_string(), ending)))
}

fn find<'a>(document: &'a DocumentMut, keys: &[&str]) -> Option<&'a Item> {
    keys.iter().try_fold(document.as_item(), |item, key| item.get(key))
}

fn strings(list: Option<&Item>) -> Vec<&str> {
    list.and_then(Item::as_array).into_iter().flatten().filter_map(Value::as_str).collect()
}

fn table_or_create<'a>(document: &'a mut DocumentMut, keys: &[&str]) -> Result<&'a mut dyn TableLike, String> {
    let mut item = document.as_item_mut();
    for key in keys {
        let mut table = Table::new();
        table.set_implicit(true);
        let new = if item.is_table() { Item::Table(table) } else { Item::Value(InlineTable::new().into()) };
        item = item.as_table_like_mut().ok_or(format!("what holds `{key}` is not a table"))?.entry(key).or_insert(new);
    }
    item.as_table_like_mut().ok_or(format!("`{}` is not a table", keys.join(".")))
}

/// Removes a key, and the tables above it that held nothing else.
fn remove(table: &mut dyn TableLike, keys: &[&str]) -> bool {
    let Some((key, below)) = keys.split_first() else { return false };
    let is_spent = |inner: &mut dyn TableLike| remove(inner, below) && inner.is_empty();
    (below.is_empty() || table.get_mut(key).and_then(Item::as_table_like_mut).is_some_and(is_spent))
        && table.remove(key).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_stay_where_they_were_through_wiring_and_removal() {
        let server = Server { path: PathBuf::new(), executable: "/bin/pr-tracker".into() };
        let approvals = Approvals { path: PathBuf::new(), server: SERVER };
        for original in [
            "model = \"o3\"\n# model = \"o4\"\n",
            "# only a comment\n",
            "[tui]\r\ntheme = 1\r\n\r\n# theme = 2\r\n",
            "[mcp_servers.docs]\ncommand = \"docs\"\n# args = []\n",
            "[tui]\ntheme = 1\n# no newline",
        ] {
            let wired = approvals.wire(&server.wire(original).unwrap()).unwrap();
            assert!(wired.starts_with(original), "{wired}");
            for later in ["", "\n[later]\n"] {
                let edited = wired.clone() + later;
                let rest = server.unwire(&approvals.unwire(&edited, "").unwrap(), "").unwrap();
                let words = |text: &str| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
                assert_eq!(words(&rest), words(&format!("{original}{later}")), "{rest}");
            }
        }
    }
}
