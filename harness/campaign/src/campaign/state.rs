//! What a campaign's threads share, and which task comes next.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use affirun_driver::Outcome;
use affirun_generate::Family;
use affirun_oracle::Verdict;

use super::folder::{Folder, Part, Tally, Waiting};
use super::known::Known;
use super::search::{Batch, Block, Failed, batch_size, keep_shorter};
use super::triage::Suspect;
use super::{Campaign, CampaignError, Listed, Subject};

/// Reduction gets up to so many times the time of the search, while it keeps giving new causes.
const REDUCTION_SHARE: f64 = 3.0;
/// After so many reductions in a row that give no new cause, it gets half of that.
const PATIENCE: f64 = 8.0;
/// What it gets for failures that the baseline shares.
const SHARED_SHARE: f64 = 0.1;
/// Over how many programs refusals are counted.
const WINDOW: u64 = 64;

pub(super) struct State<'a> {
    pub folder: Folder,
    pub lanes: Vec<Lane<'a>>,
    /// The known findings that no thread has taken, and how many are being replayed.
    pub to_replay: Vec<Known>,
    pub replaying: usize,
    /// The names of the causes that are not new.
    pub known: BTreeSet<String>,
    pub threads: usize,
    pub news: Vec<Listed>,
    pub error: Option<CampaignError>,
    /// Whether a pass in this process has hung. Its thread cannot be had back, so no more work is started.
    pub has_hung: bool,
}

/// The work on one transform.
pub(super) struct Lane<'a> {
    pub subject: &'a Subject,
    /// Which of the folder's parts is its own.
    pub part: usize,
    /// The first program that no thread has taken, and the first that none is to take.
    next: u64,
    end: u64,
    /// Blocks that wait for earlier ones, by their start: failures are triaged in the order of the programs.
    finished: BTreeMap<u64, Block>,
    /// The programs since refusals were last counted.
    recent: Tally,
    pub searching: usize,
    pub reducing: Vec<u64>,
    pub time_searching: Duration,
    pub time_reducing: Duration,
    /// How many reductions have ended since one gave a new cause.
    pub fruitless: u32,
    /// How many causes it was the first to show.
    pub causes: u32,
}

pub(super) enum Task {
    Replay(Known),
    Search(usize, Batch),
    Reduce(usize, Suspect),
}

impl<'a> Lane<'a> {
    pub fn new(subject: &'a Subject, part: usize, next: u64, end: u64) -> Self {
        let (finished, recent, searching, reducing, time_searching, time_reducing, fruitless) =
            Default::default();
        Self {
            subject,
            part,
            next,
            end,
            finished,
            recent,
            searching,
            reducing,
            time_searching,
            time_reducing,
            fruitless,
            causes: 0,
        }
    }

    /// The time that it has had, which counts for less the more it has found.
    fn time_charged(&self) -> Duration {
        (self.time_searching + self.time_reducing) / (1 + self.causes)
    }
}

impl State<'_> {
    pub fn part(&mut self, lane: usize) -> &mut Part {
        &mut self.folder.contents.parts[self.lanes[lane].part]
    }

    pub fn note<T>(&mut self, result: Result<T, CampaignError>) -> Option<T> {
        result.map_err(|error| self.error.get_or_insert(error)).ok()
    }

    /// Whether a task that is under way may lead to more.
    pub fn is_busy(&self) -> bool {
        self.replaying > 0 || self.lanes.iter().any(|lane| lane.searching > 0)
    }

    /// Takes a task for the transform that has been charged the least time. When closing, reduction goes first.
    pub fn take_task(&mut self, campaign: &Campaign, is_closing: bool) -> Option<Task> {
        if let Some(known) = self.to_replay.pop() {
            self.replaying += 1;
            return Some(Task::Replay(known));
        }
        let mut order: Vec<usize> = (0..self.lanes.len()).filter(|_| self.replaying == 0).collect();
        order.sort_by_key(|&at| {
            let lane = &self.lanes[at];
            (lane.searching + lane.reducing.len(), lane.time_charged())
        });
        let owed = order.iter().filter(|_| is_closing).find_map(|&at| self.take_suspect(at, f64::INFINITY));
        owed.or_else(|| order.into_iter().find_map(|at| self.take_from(at, campaign)))
    }

    fn take_from(&mut self, at: usize, campaign: &Campaign) -> Option<Task> {
        let lane = &self.lanes[at];
        let share = REDUCTION_SHARE / (1.0 + f64::from(lane.fruitless) / PATIENCE);
        let task = self.take_suspect(at, share).or_else(|| self.take_batch(at, campaign));
        // When nothing is left to search, every chosen failure has its turn.
        task.or_else(|| self.best_suspect(at).map(|(suspect, _)| self.start(at, suspect)))
    }

    /// The waiting suspect with the most promise that no thread has. Those that the baseline shares come last.
    fn best_suspect(&self, at: usize) -> Option<(Suspect, f64)> {
        let (lane, contents) = (&self.lanes[at], &self.folder.contents);
        let Part { triage, plan, .. } = &contents.parts[lane.part];
        let groups = triage.waiting.first().map(|_| contents.groups_of(&plan.command))?;
        let free = triage.waiting.iter().rev().filter(|suspect| !lane.reducing.contains(&suspect.program));
        let rank =
            |(suspect, promise): &(&Suspect, f64)| (*promise > 0.0 && !suspect.key.shared, promise.to_bits());
        let best = free.map(|suspect| (suspect, triage.promise(suspect, &groups))).max_by_key(rank);
        best.map(|(suspect, promise)| (suspect.clone(), promise))
    }

    /// Takes a promising suspect, if reduction has not had more than `share` times the time of the search.
    fn take_suspect(&mut self, at: usize, share: f64) -> Option<Task> {
        let ((suspect, promise), lane) = (self.best_suspect(at)?, &self.lanes[at]);
        let had = lane.time_reducing.as_secs_f64() / lane.time_searching.as_secs_f64().max(1e-9);
        let is_due = match suspect.key.shared {
            true => had <= SHARED_SHARE,
            false => had <= share || promise == f64::MAX,
        };
        (is_due && promise > 0.0).then(|| self.start(at, suspect))
    }

    fn start(&mut self, at: usize, suspect: Suspect) -> Task {
        self.part(at).triage.start(&suspect);
        self.lanes[at].reducing.push(suspect.program);
        Task::Reduce(at, suspect)
    }

    fn take_batch(&mut self, at: usize, campaign: &Campaign) -> Option<Task> {
        let lane = &mut self.lanes[at];
        let part = &self.folder.contents.parts[lane.part];
        let round_end = part.steering.round_end(lane.next);
        // A round is drawn by the results of all before it.
        if lane.next >= lane.end || part.gave_up || round_end != part.steering.round_end(part.next) {
            return None;
        }
        let size = batch_size(&lane.subject.transform, lane.next);
        let end = round_end.map_or(lane.next + campaign.shard.span(size), |end| end.min(lane.next + size));
        let numbers = lane.next..end.min(lane.end);
        (lane.next, lane.searching) = (numbers.end, lane.searching + 1);
        let families = if campaign.families.is_empty() { Family::ALL } else { &campaign.families };
        Some(Task::Search(
            at,
            Batch { numbers, mix: part.steering.mix(families), is_survey: round_end.is_some() },
        ))
    }

    pub fn accept(&mut self, at: usize, start: u64, block: Block) {
        let hangs = |failed: &Failed| failed.suspect.key.failure.verdict == Verdict::Timeout;
        self.has_hung |=
            self.lanes[at].subject.transform.as_function().is_some() && block.failed.iter().any(hangs);
        self.lanes[at].finished.insert(start, block);
        while let Part { next, gave_up: false, .. } = *self.part(at)
            && let Some(block) = self.lanes[at].finished.remove(&next)
        {
            let part = self.part(at);
            part.next = block.end;
            part.tally.add(&block.tally);
            part.steering.add(block.scores, block.end);
            block.refusal.into_iter().for_each(|refusal| keep_shorter(&mut part.refusal, refusal));
            block.failed.into_iter().for_each(|failed| self.triage(at, failed));
            self.count_refusals(at, &block.tally);
        }
    }

    fn triage(&mut self, at: usize, Failed { suspect, module, stub, outcome }: Failed) {
        let part = self.part(at);
        if part.triage.add(&suspect, part.plan.reduce) {
            let crash =
                if let Outcome::Crash(crash) = outcome { Some((crash.clone(), crash.log)) } else { None };
            let waiting = Waiting { program: module.to_string(), stub: stub.to_string(), crash };
            let queued = self.folder.enqueue(self.lanes[at].part, suspect, &waiting);
            self.note(queued);
        }
    }

    /// Gives up on a command that refuses most programs, or that has begun to refuse nearly all. The first
    /// window does not count, since it holds families that the survey has yet to turn away from.
    fn count_refusals(&mut self, at: usize, latest: &Tally) {
        self.lanes[at].recent.add(latest);
        if self.lanes[at].recent.programs >= WINDOW {
            let (recent, part) = (std::mem::take(&mut self.lanes[at].recent), self.part(at));
            let refuses = |tally: &Tally, tenths: u64| tally.refused() * 10 > tally.programs * tenths;
            let is_habit =
                part.tally.programs > recent.programs && refuses(&part.tally, 5) && refuses(&recent, 5);
            part.gave_up = is_habit || refuses(&recent, 9);
        }
    }
}
