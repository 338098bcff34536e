//! A small disk that fills, and a ledger that another program locks.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use pr_tracker_rig::PATIENCE;
use rusqlite::Connection;

use super::tally::Outage;
use super::world::World;
use crate::programs::{self, Run};

pub(super) struct Disk(PathBuf);

impl Disk {
    /// Mounts the small disk. Call this only in a private mount namespace.
    pub(super) fn mount(path: &Path) -> Result<Self> {
        fs::create_dir(path)?;
        programs::command("mount").args(["-t", "tmpfs", "-o", "size=32m", "soak"]).arg(path).run()?;
        Ok(Self(path.to_owned()))
    }

    pub(super) fn path(&self) -> &Path {
        &self.0
    }

    /// Fills the disk and locks the ledger from time to time, starting while the sessions open their first PRs.
    pub(super) fn play(&self, world: &World) {
        let mut dice = world.dice("disk");
        let (mut outages, mut rest) = ([Outage::FullDisk, Outage::LockedLedger, Outage::FullDisk].iter().cycle(), 2000);
        while let (true, Some(&outage)) = (world.pause(rest), outages.next()) {
            let is_amid_reads = outage == Outage::FullDisk && world.await_reads();
            world.tally().fills_amid_reads += usize::from(is_amid_reads);
            let began_at = world.elapsed();
            match outage {
                Outage::FullDisk => self.fill(world, dice.u64(5_000..20_000)),
                Outage::LockedLedger => lock(world, dice.u64(4_000..10_000), dice.bool()),
            }
            world.tally().outages.push((outage, began_at..world.elapsed()));
            rest = dice.u64(10_000..30_000);
        }
    }

    /// Takes all but `spare` bytes of the disk, until the file is dropped.
    pub(super) fn fill_but_for(&self, spare: u64) -> Result<File> {
        let mut filler = tempfile::tempfile_in(&self.0)?;
        while filler.write_all(&[1; 4096]).is_ok() {}
        filler.set_len(filler.metadata()?.len().saturating_sub(spare))?;
        Ok(filler)
    }

    /// Keeps the disk full for `millis`, taking any space that is freed.
    fn fill(&self, world: &World, millis: u64) {
        const STEP: u64 = 20;
        let path = self.0.join("filler");
        let mut filler = File::create(&path).expect("the disk takes a file");
        for _ in 0..millis / STEP {
            let error = std::iter::repeat_with(|| filler.write_all(&[1; 4096])).find_map(Result::err);
            assert_eq!(error.map(|error| error.kind()), Some(ErrorKind::StorageFull));
            world.pause(STEP);
        }
        fs::remove_file(path).expect("the filler is there");
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        let _ = programs::command("umount").arg("--lazy").arg(&self.0).run();
    }
}

/// Locks the ledger for `millis`, which should be longer than the product waits for a lock.
fn lock(world: &World, millis: u64, lets_readers_in: bool) {
    let ledger = Connection::open(world.rig.state().join("prs.db")).expect("the ledger opens");
    ledger.busy_timeout(PATIENCE).expect("the ledger is open");
    ledger.execute_batch(if lets_readers_in { "BEGIN IMMEDIATE" } else { "BEGIN EXCLUSIVE" }).expect("a lock");
    world.pause(millis);
}
