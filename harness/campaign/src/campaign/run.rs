//! The threads of a campaign. Each replays a known finding, checks a batch of new programs or reduces a failure.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use affirun_driver::Stop;

use super::folder::Folder;
use super::known::Known;
use super::state::{Lane, State, Task};
use super::summary::Replayed;
use super::{Campaign, CampaignError, Event, Subject, Summary};

const TICK: Duration = Duration::from_millis(200);
const SAVE_EVERY: Duration = Duration::from_secs(1);
/// Reporting and saving may take one part in so many of the time, however large the folder.
const REPORTING: u32 = 50;
const MOST_CLOSING: Duration = Duration::from_secs(15);
/// The interpreter recurses as deeply as programs nest.
const STACK_SIZE: usize = 64 << 20;

pub(super) struct Run<'a> {
    pub campaign: &'a Campaign,
    pub stop: Stop,
    /// Until when known programs may be reduced, to find their causes.
    pub replay_stop: Stop,
    /// For how long before the deadline reduction goes before the search.
    closing: Duration,
    state: Mutex<State<'a>>,
    changed: Condvar,
}

impl<'a> Run<'a> {
    /// `lanes` has each transform with the number of its part in the folder.
    pub fn new(
        campaign: &'a Campaign,
        mut folder: Folder,
        lanes: &[(&'a Subject, usize)],
        mut known: Vec<Known>,
        stop: Stop,
    ) -> Self {
        let lane = |(nth, &(subject, part)): (u64, &(&'a Subject, usize))| {
            let end =
                campaign.runs.map_or(u64::MAX, |runs| runs.saturating_sub(nth).div_ceil(lanes.len() as u64));
            folder.contents.parts[part].replayed = Replayed::default();
            Lane::new(subject, part, folder.contents.parts[part].next, end)
        };
        known.reverse();
        let state = State {
            lanes: (0..).zip(lanes).map(lane).collect(),
            folder,
            known: known.iter().filter_map(|known| Some(known.group.as_ref()?.cause.clone())).collect(),
            to_replay: known,
            replaying: 0,
            threads: 0,
            news: Vec::new(),
            error: None,
            has_hung: false,
        };
        let closing = stop.time_left().map_or(Duration::ZERO, |time| (time / 5).min(MOST_CLOSING));
        let replay_stop = stop.time_left().map_or(stop.clone(), |time| stop.within(time / 3));
        Self { campaign, stop, replay_stop, closing, state: Mutex::new(state), changed: Condvar::new() }
    }

    /// A thread that panics takes the campaign down when it is joined; the others need not notice.
    pub fn lock(&self) -> MutexGuard<'_, State<'a>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn run(&self, on_event: &mut dyn FnMut(Event)) -> Result<Summary, CampaignError> {
        let (mut counted, mut saved) = (Instant::now(), Instant::now());
        let mut report = |is_last: bool| {
            let mut state = self.lock();
            state.part(0).seconds += std::mem::replace(&mut counted, Instant::now()).elapsed().as_secs_f64();
            if is_last || saved.elapsed() > SAVE_EVERY {
                saved = Instant::now();
                let result = state.folder.save();
                state.note(result);
            }
            let (news, summary) =
                (std::mem::take(&mut state.news), Summary::new(&state.folder.path, &state.folder.contents));
            drop(state);
            let pause = (counted.elapsed() * REPORTING).clamp(TICK, SAVE_EVERY * 10);
            news.iter().for_each(|finding| on_event(Event::Found(finding)));
            on_event(Event::Progress(&summary));
            (summary, pause)
        };
        thread::scope(|scope| {
            let spawn =
                |_| thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, || self.work()).ok();
            let mut state = self.lock();
            let threads: Vec<_> = (0..self.campaign.jobs.get()).map_while(spawn).collect();
            state.threads = threads.len();
            state.error = threads.is_empty().then_some(CampaignError::Thread);
            drop(state);
            let mut pause = TICK;
            while self
                .changed
                .wait_timeout_while(self.lock(), pause, |state| state.threads > 0)
                .is_ok_and(|(_, wait)| wait.timed_out())
            {
                pause = report(false).1;
            }
        });
        self.write_unshown();
        self.mark_known();
        let (summary, _) = report(true);
        self.lock().error.take().map_or(Ok(summary), Err)
    }

    /// Says anew which findings are new, now that all known causes have their names.
    fn mark_known(&self) {
        let state = &mut *self.lock();
        let marked = state.folder.mark(|cause| state.known.contains(cause));
        state.note(marked);
    }

    fn work(&self) {
        let _leaving = Leaving(self);
        while let Some(task) = self.next_task() {
            let started = Instant::now();
            match task {
                Task::Replay(known) => {
                    self.replay(&known);
                    self.lock().replaying -= 1;
                }
                Task::Search(at, batch) => {
                    let subject = self.lock().lanes[at].subject;
                    let block = self.campaign.search(subject, &batch, &self.stop);
                    let mut state = self.lock();
                    state.lanes[at].searching -= 1;
                    state.lanes[at].time_searching += started.elapsed();
                    state.accept(at, batch.numbers.start, block);
                }
                Task::Reduce(at, suspect) => {
                    self.examine(at, &suspect, &self.stop, self.campaign.reduce_for);
                    let lane = &mut self.lock().lanes[at];
                    lane.reducing.retain(|&program| program != suspect.program);
                    lane.time_reducing += started.elapsed();
                }
            }
            self.changed.notify_all();
        }
    }

    fn next_task(&self) -> Option<Task> {
        let mut state = self.lock();
        while !self.stop.is_reached() && state.error.is_none() && !state.has_hung {
            // What is found at the very end would stay unreduced.
            let is_closing = self.stop.time_left().is_some_and(|left| left < self.closing);
            match state.take_task(self.campaign, is_closing) {
                None if state.is_busy() => state = self.changed.wait_timeout(state, TICK).ok()?.0,
                task => return task,
            }
        }
        None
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
