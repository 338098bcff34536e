//! Each account's use of the API. Tokens are never stored.

use pr_tracker_core::polling::budget::ApiUsage;

use super::{Json, Ledger, json};
use crate::account::Account;
use crate::error::Result;

impl Ledger {
    pub(crate) fn usage(&self, account: &Account) -> Result<ApiUsage> {
        let sql = "SELECT meter FROM accounts WHERE host = ? AND name = ?";
        Ok(self.one(sql, (&account.host, &account.name), |row| json(row, 0))?.unwrap_or_default())
    }

    pub(crate) fn save_usage(&self, account: &Account, usage: &ApiUsage, login: Option<&str>) -> Result<()> {
        self.run(
            "INSERT INTO accounts VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET login = coalesce(?3, login), meter = ?4",
            (&account.host, &account.name, login, Json(usage)),
        )
        .map(drop)
    }

    /// Every account that has been used, with its login if known.
    pub(crate) fn accounts(&self) -> Result<Vec<(Account, Option<String>, ApiUsage)>> {
        self.all("SELECT host, name, login, meter FROM accounts", [], |row| {
            Ok((Account { host: row.get(0)?, name: row.get(1)? }, row.get(2)?, json(row, 3)?))
        })
    }
}
