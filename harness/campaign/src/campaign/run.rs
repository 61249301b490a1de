//! The threads of a campaign. Each either checks a block of new programs or reduces a failure.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use affirun_driver::Stop;
use affirun_oracle::Verdict;

use super::folder::{Folder, Group, Part};
use super::plan::Block;
use super::triage::Suspect;
use super::{Campaign, CampaignError, Event, Listed, Summary};
use crate::finding::Finding;

const TICK: Duration = Duration::from_millis(200);
const SAVE_EVERY: Duration = Duration::from_secs(1);
/// How long, after the stop, failures of a kind that no finding shows may take to be written down.
const GRACE: Duration = Duration::from_secs(2);
/// Reduction gets up to so many times the time of the search, while there is any left to search.
const REDUCTION_SHARE: u32 = 3;
const MOST_CLOSING: Duration = Duration::from_secs(15);
/// The interpreter recurses as deeply as programs nest.
const STACK_SIZE: usize = 64 << 20;

pub(super) struct Run<'a> {
    campaign: &'a Campaign,
    stop: Stop,
    /// For how long before the deadline reduction goes before the search.
    closing: Duration,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    folder: Folder,
    /// Which of the folder's parts is this campaign's.
    part: usize,
    /// The first of this shard's programs that no thread has taken, counting from 0.
    next: u64,
    /// Blocks that wait for earlier ones, by their start: failures are triaged in the order of the programs.
    finished: BTreeMap<u64, Block>,
    searching: usize,
    reducing: Vec<u64>,
    time_searching: Duration,
    time_reducing: Duration,
    threads: usize,
    news: Vec<Listed>,
    error: Option<CampaignError>,
}

enum Task {
    Search(Range<u64>),
    Reduce(Suspect),
}

impl State {
    fn part(&mut self) -> &mut Part {
        &mut self.folder.contents.parts[self.part]
    }

    /// The waiting suspect with the most promise that no thread has.
    fn best_suspect(&self) -> Option<(&Suspect, f64)> {
        let (triage, groups) = (&self.folder.contents.parts[self.part].triage, &self.folder.contents.groups);
        let free = triage.waiting.iter().rev().filter(|suspect| !self.reducing.contains(&suspect.program));
        free.map(|suspect| (suspect, triage.promise(suspect, groups))).max_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn accept(&mut self, start: u64, block: Block) {
        self.finished.insert(start, block);
        while let start = self.part().tally.programs
            && let Some(block) = self.finished.remove(&start)
        {
            let part = self.part();
            part.tally.add(&block.tally);
            block.suspects.into_iter().for_each(|suspect| part.triage.add(suspect, part.plan.reduce));
        }
    }
}

impl<'a> Run<'a> {
    pub fn new(campaign: &'a Campaign, folder: Folder, part: usize, stop: Stop) -> Self {
        let state = State {
            next: folder.contents.parts[part].tally.programs,
            folder,
            part,
            finished: BTreeMap::new(),
            searching: 0,
            reducing: Vec::new(),
            time_searching: Duration::ZERO,
            time_reducing: Duration::ZERO,
            threads: 0,
            news: Vec::new(),
            error: None,
        };
        let closing = stop.time_left().map_or(Duration::ZERO, |time| (time / 5).min(MOST_CLOSING));
        Self { campaign, stop, closing, state: Mutex::new(state), changed: Condvar::new() }
    }

    /// A thread that panics takes the campaign down when it is joined; the others need not notice.
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn run(&self, on_event: &mut dyn FnMut(Event)) -> Result<Summary, CampaignError> {
        let (started, earlier) = (Instant::now(), self.lock().part().seconds);
        let mut saved = started;
        let mut report = |is_last: bool| {
            let mut state = self.lock();
            state.part().seconds = earlier + started.elapsed().as_secs_f64();
            if is_last || saved.elapsed() > SAVE_EVERY {
                saved = Instant::now();
                state.error = state.error.take().or(state.folder.save().err());
            }
            let (news, summary) =
                (std::mem::take(&mut state.news), Summary::new(&state.folder.path, &state.folder.contents));
            drop(state);
            news.iter().for_each(|finding| on_event(Event::Found(finding)));
            on_event(Event::Progress(&summary));
            summary
        };
        thread::scope(|scope| {
            let spawn =
                |_| thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, || self.work()).ok();
            let mut state = self.lock();
            let threads: Vec<_> = (0..self.campaign.jobs.get()).map_while(spawn).collect();
            state.threads = threads.len();
            state.error = threads.is_empty().then_some(CampaignError::Thread);
            drop(state);
            while self
                .changed
                .wait_timeout_while(self.lock(), TICK, |state| state.threads > 0)
                .is_ok_and(|(_, wait)| wait.timed_out())
            {
                report(false);
            }
        });
        self.write_unshown();
        let summary = report(true);
        self.lock().error.take().map_or(Ok(summary), Err)
    }

    fn work(&self) {
        let _leaving = Leaving(self);
        while let Some(task) = self.next_task() {
            let started = Instant::now();
            match task {
                Task::Search(range) => {
                    let block = self.campaign.search(range.clone(), &self.stop);
                    let mut state = self.lock();
                    state.searching -= 1;
                    state.time_searching += started.elapsed();
                    state.accept(range.start, block);
                }
                Task::Reduce(suspect) => {
                    let is_done = self.reduce(&suspect);
                    let mut state = self.lock();
                    state.reducing.retain(|&program| program != suspect.program);
                    state.time_reducing += started.elapsed();
                    state.part().triage.waiting.retain(|waiting| !is_done || *waiting != suspect);
                }
            }
            self.changed.notify_all();
        }
    }

    fn next_task(&self) -> Option<Task> {
        let mut state = self.lock();
        while !self.stop.is_reached() && state.error.is_none() {
            let range =
                state.next..self.campaign.end().min(state.next + self.campaign.block_size(state.next));
            // What is found at the very end would stay unreduced.
            let is_closing = self.stop.time_left().is_some_and(|left| left < self.closing);
            let is_due = is_closing || state.time_reducing <= state.time_searching * REDUCTION_SHARE;
            match state.best_suspect() {
                Some((suspect, promise))
                    if range.is_empty() || is_due && promise > 0.0 || promise == f64::MAX =>
                {
                    let suspect = suspect.clone();
                    state.part().triage.start(&suspect);
                    state.reducing.push(suspect.program);
                    return Some(Task::Reduce(suspect));
                }
                _ if !range.is_empty() => {
                    (state.next, state.searching) = (range.end, state.searching + 1);
                    return Some(Task::Search(range));
                }
                _ if state.searching == 0 => break,
                _ => state = self.changed.wait_timeout(state, TICK).ok()?.0,
            }
        }
        None
    }

    /// Confirms, reduces and files a suspect, and says whether that was done before the stop.
    fn reduce(&self, suspect: &Suspect) -> bool {
        let Some(finding) = self.campaign.confirm(suspect.program, &self.stop) else {
            let is_done = !self.stop.is_reached();
            self.lock().part().unconfirmed += u64::from(is_done);
            return is_done;
        };
        // It is written before the reduction too, which a kill may cut off.
        self.file(&finding, suspect.program);
        let Some(time) = self.campaign.reduce_for else { return true };
        let mut small = finding.reduce(&self.stop.within(time));
        if small.is_brittle() && !self.stop.is_reached() {
            small = small.reduce_to_any_crash(&self.stop.within(time));
        }
        self.file(&small, suspect.program);
        if small.failure() != finding.failure() {
            let mut state = self.lock();
            state.part().triage.redirect(&suspect.failure, small.failure());
            state.error = state.error.take().or(state.folder.withdraw(finding.failure()).err());
        }
        !self.stop.is_reached()
    }

    fn file(&self, finding: &Finding, program: u64) {
        let group = Group::new(finding, self.campaign.seed, program);
        let mut state = self.lock();
        let listed = Listed::new(&state.folder.path, &group, 1);
        let is_stand_in =
            !group.reduced && listed.verdict == Verdict::Miscompile && self.campaign.reduce_for.is_some();
        match state.folder.offer(group, |folder| self.campaign.write(finding, folder)) {
            Ok(true) if !is_stand_in => state.news.push(listed),
            Ok(_) => {}
            Err(error) => state.error = Some(error),
        }
    }

    /// Writes, unreduced, the failures whose kind would otherwise go unreported.
    fn write_unshown(&self) {
        let grace = Stop::default().within(GRACE);
        let waiting = self.lock().part().triage.waiting.clone();
        for suspect in waiting {
            let failure = self.lock().part().triage.filed_as(&suspect.failure).clone();
            if !self.lock().folder.shows(&failure, suspect.traits)
                && !grace.is_reached()
                && let Some(finding) = self.campaign.confirm(suspect.program, &grace)
            {
                self.file(&finding, suspect.program);
            }
        }
    }
}

/// Counts a thread out, also when it panics, and then has the others stop.
struct Leaving<'a, 'b>(&'a Run<'b>);

impl Drop for Leaving<'_, '_> {
    fn drop(&mut self) {
        let mut state = self.0.lock();
        state.threads -= 1;
        if thread::panicking() {
            state.error = Some(CampaignError::Thread);
        }
        self.0.changed.notify_all();
    }
}
