//! Each account's use of the API. Tokens are never stored.

use pr_tracker_core::polling::budget::Meter;

use super::{Json, Ledger, json};
use crate::account::Account;
use crate::error::Result;

impl Ledger {
    pub(crate) fn meter(&self, account: &Account) -> Result<Meter> {
        let sql = "SELECT meter FROM accounts WHERE host = ? AND name = ?";
        Ok(self.one(sql, (&account.host, &account.name), |row| json(row, 0))?.unwrap_or_default())
    }

    pub(crate) fn save_meter(&self, account: &Account, meter: &Meter, login: Option<&str>) -> Result<()> {
        self.run(
            "INSERT INTO accounts VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET login = coalesce(?3, login), meter = ?4",
            (&account.host, &account.name, login, Json(meter)),
        )
        .map(drop)
    }

    /// Every account that has been used, with its login if known.
    pub(crate) fn accounts(&self) -> Result<Vec<(Account, Option<String>, Meter)>> {
        self.all("SELECT host, name, login, meter FROM accounts", [], |row| {
            Ok((Account { host: row.get(0)?, name: row.get(1)? }, row.get(2)?, json(row, 3)?))
        })
    }
}
