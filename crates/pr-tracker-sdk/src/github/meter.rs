//! Counting what requests cost, so that every process shares one budget and heeds one rate limit.

use std::cell::RefCell;

use pr_tracker_core::base::time::Timestamp;
use pr_tracker_core::polling::budget::{ApiUsage, Receipt};
use pr_tracker_core::settings::Settings;

use super::Account;
use crate::error::{ErrorKind, Result};
use crate::ledger::Ledger;

/// What a client without a ledger has spent, for its owner to store.
#[derive(Debug, Default)]
pub(crate) struct Bill {
    receipts: Vec<Receipt>,
    /// Who the token belongs to, if a reply said.
    login: Option<String>,
}

impl Bill {
    /// Call this under the write lock.
    pub(crate) fn store(&self, ledger: &Ledger, account: &Account, settings: &Settings, now: Timestamp) -> Result<()> {
        if self.receipts.is_empty() {
            return Ok(());
        }
        let mut usage = ledger.usage(account)?;
        self.receipts.iter().for_each(|receipt| usage.record(receipt, settings, now));
        ledger.save_usage(account, &usage, self.login.as_deref())
    }
}

/// One client's view of its account's usage.
pub(super) struct Meter<'a> {
    pub(super) ledger: Option<&'a Ledger>,
    usage: RefCell<ApiUsage>,
    unpaid: RefCell<Bill>,
}

impl<'a> Meter<'a> {
    pub(super) fn new(ledger: Option<&'a Ledger>, usage: ApiUsage) -> Self {
        Self { ledger, usage: RefCell::new(usage), unpaid: RefCell::default() }
    }

    pub(super) fn usage(&self, account: &Account) -> Result<ApiUsage> {
        if let Some(ledger) = self.ledger {
            self.usage.replace(ledger.usage(account)?);
        }
        Ok(self.usage.borrow().clone())
    }

    /// Counts a request. Returns the end of the rate limit that then stands.
    pub(super) fn record(
        &self,
        account: &Account,
        receipt: Receipt,
        login: Option<&str>,
        settings: &Settings,
        now: Timestamp,
    ) -> Result<Option<Timestamp>> {
        self.usage.borrow_mut().record(&receipt, settings, now);
        let mut bill = self.unpaid.borrow_mut();
        bill.receipts.push(receipt);
        bill.login = login.map(str::to_owned).or(bill.login.take());
        if let Some(ledger) = self.ledger {
            let bill = std::mem::take(&mut *bill);
            // Reading still works in a sandbox that lets GitHub be asked.
            let stored = ledger.write(|| bill.store(ledger, account, settings, now));
            stored.or_else(|error| if error.kind() == ErrorKind::ReadOnly { Ok(()) } else { Err(error) })?;
        }
        Ok(self.usage.borrow().limit_ends_at(now))
    }

    pub(super) fn into_bill(self) -> Bill {
        self.unpaid.into_inner()
    }
}
