//! From a failure or a known program to a finding in the folder.

use std::time::Duration;
use std::{fs, io};

use affirun_driver::{Outcome, Stop, Transform, read_valid};
use affirun_generate::Generated;
use affirun_ir::Module;
use affirun_oracle::Verdict;

use super::baseline::{fails_too, is_shared};
use super::folder::Waiting;
use super::group::{Group, read_program, retry};
use super::known::Known;
use super::plan::stub_named;
use super::run::Run;
use super::triage::Suspect;
use super::{Listed, Subject};
use crate::finding::{Finding, GroupKey, passes_of};

/// The trials for each candidate of a reduction: an edit changes which inputs are made up.
const REDUCTION_TRIALS: u32 = 6;
/// How long, after the stop, failures of a kind that no finding shows may take to be written down.
const GRACE: Duration = Duration::from_secs(2);
/// The time that any reduction may take, however short the campaign.
const LEAST_REDUCTION: Duration = Duration::from_secs(4);
/// A known program of so many lines at most is taken to be reduced.
const SHORT: usize = 40;
/// How often a known crash must stay away to count as fixed.
const REPLAYS: usize = 3;

/// Where a finding came from.
struct Origin<'a> {
    seed: u64,
    program: u64,
    /// Its program before reduction.
    text: &'a str,
    shared: bool,
}

impl Run<'_> {
    /// Confirms a suspect, reduces it for `time` if there is any, and files it. It leaves the queue unless that
    /// was cut short.
    pub(super) fn examine(&self, at: usize, suspect: &Suspect, stop: &Stop, time: Option<Duration>) {
        let subject = self.lock().lanes[at].subject;
        let finding = self.confirm(at, suspect, stop);
        let shared =
            |finding: &Finding| subject.baseline.as_ref().is_some_and(|it| is_shared(finding, it, stop));
        let finding = finding.map(|finding| (suspect.key.shared || shared(&finding), finding));
        if stop.is_reached() {
            return;
        }
        if let Some((shared, finding)) = finding {
            let origin =
                Origin { seed: self.campaign.seed, program: suspect.program, text: finding.input(), shared };
            // It is written before the reduction too, which a kill may cut off.
            let is_new = self.file(&finding, &origin) && finding.verdict() != Verdict::Miscompile;
            let small = time.map(|time| self.reduce(&finding, subject, shared, time));
            let is_new = is_new | small.as_ref().is_some_and(|small| self.file(small, &origin));
            let (filed, mut state) = (small.as_ref().unwrap_or(&finding), self.lock());
            state.lanes[at].fruitless = if is_new { 0 } else { state.lanes[at].fruitless + 1 };
            state.lanes[at].causes += u32::from(is_new);
            if filed.is_reduced() || *filed.failure() != suspect.key.failure || shared != suspect.key.shared {
                state.part(at).triage.redirect(&suspect.key, filed.failure());
            }
            if filed.failure() != finding.failure() {
                let withdrawn =
                    state.folder.withdraw(&finding.transform().to_string(), finding.failure(), shared);
                state.note(withdrawn);
            }
            if time != self.campaign.reduce_for || stop.is_reached() {
                return;
            }
        }
        let state = &mut *self.lock();
        state.folder.dequeue(state.lanes[at].part, suspect);
    }

    /// Runs a suspect's program alone.
    fn confirm(&self, at: usize, suspect: &Suspect, stop: &Stop) -> Option<Finding> {
        let (subject, stored, allowed) = {
            let state = &mut *self.lock();
            let lane = &state.lanes[at];
            (lane.subject, state.folder.program_of(lane.part, suspect), state.part(at).plan.allowed())
        };
        // Release 0.1.0 kept only the number. That is worth a try, but proves nothing if the program is another now.
        let Waiting { program, stub, crash } = stored.unwrap_or_else(|| {
            let program = Generated::seeded(self.campaign.seed, suspect.program, allowed);
            let stub = self.campaign.stub.unwrap_or(stub_named(program.stub)).to_string();
            Waiting { program: program.module.to_string(), stub, crash: None }
        });
        let module = read_valid(&program).ok()?;
        let transform = self.campaign.transform_for(subject, suspect.program).with_stop(stop.clone());
        let mut settings =
            self.campaign.settings_for(suspect.program, stub.parse().unwrap_or_default(), &transform);
        settings.trials = REDUCTION_TRIALS;
        // Running a pass in this process again would lose another thread to it.
        if let Some(timeout) = transform.as_function().and_then(|function| function.timeout)
            && suspect.key.failure.verdict == Verdict::Timeout
        {
            return Finding::observed(&module, &transform, &settings, Outcome::Timeout(timeout)).ok();
        }
        let alone = || Finding::confirm(&module, &transform, &settings).ok();
        // A crash that comes now and then may well come once more.
        match (alone().filter(|finding| finding.verdict() != Verdict::Crash || alone().is_some()), crash) {
            (None, Some((mut crash, log))) => {
                crash.log = log;
                Finding::observed(&module, &transform, &settings, Outcome::Crash(crash))
                    .ok()
                    .map(Finding::flaky)
            }
            (finding, _) => {
                let is_lost = finding.is_none() && suspect.file.is_some() && !stop.is_reached();
                self.lock().part(at).unconfirmed += u64::from(is_lost);
                finding
            }
        }
    }

    fn reduce(&self, finding: &Finding, subject: &Subject, shared: bool, time: Duration) -> Finding {
        if finding.is_flaky() {
            return finding.clone();
        }
        // Each step of a crash costs a process, and one in a damaged heap could take all that a short campaign has.
        let share = self.stop.time_left().filter(|_| finding.verdict() != Verdict::Miscompile);
        let time = share.map_or(time, |left| time.min((left / 8).max(LEAST_REDUCTION)));
        let small = finding.reduce(&self.stop.within(time)).reduce_loosely(&self.stop.within(time));
        let Some(baseline) = subject.baseline.clone().filter(|_| !shared) else { return small };
        if !is_shared(&small, &baseline, &self.stop) {
            return small;
        }
        // The reduction has slipped into a fault of the baseline's, so it starts again and asks at each step.
        let baseline = baseline.with_stop(self.stop.clone());
        let is_spared = |module: &Module| {
            !fails_too(finding.verdict(), module, &baseline.apply(module), finding.settings())
        };
        let small = finding.reduce_where(&is_spared, &self.stop.within(time));
        if is_shared(&small, &baseline, &self.stop) { finding.clone() } else { small }
    }

    /// Offers a finding to the folder, and says whether it is the first of its cause.
    fn file(&self, finding: &Finding, origin: &Origin) -> bool {
        let mut group = Group::new(finding, origin.seed, origin.program);
        let state = self.lock();
        (group.shared, group.new) = (origin.shared, !origin.shared && !state.known.contains(&group.cause));
        let is_wanted = state.folder.wants(&group);
        drop(state);
        // These run the command and the interpreter, so they are made before the folder is locked.
        group.case = is_wanted.then(|| (self.campaign.catalogue)(finding)).flatten();
        let finding = finding.clone().citing(group.case.clone());
        let mut files = Vec::new();
        if is_wanted && self.campaign.lit {
            files.extend([
                ("test.mlir", finding.lit_test()),
                ("test-no-jit.mlir", finding.lit_test_without_jit()),
            ]);
        }
        files.extend((origin.text != finding.input()).then(|| ("original.mlir", origin.text.into())));
        let write = |folder: &std::path::Path| -> io::Result<()> {
            finding.write(folder)?;
            files.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))
        };
        let mut state = self.lock();
        let listed = Listed::new(&state.folder.path, &group, 1);
        let is_stand_in =
            !group.reduced && listed.verdict == Verdict::Miscompile && self.campaign.reduce_for.is_some();
        let offered = state.folder.offer(group, write);
        let is_first = state.note(offered) == Some(true) && !is_stand_in;
        state.news.extend(is_first.then_some(listed));
        is_first
    }

    /// Writes, unreduced, the failures whose kind would otherwise go unreported: the new ones first.
    pub(super) fn write_unshown(&self) {
        let (grace, lanes) = (Stop::default().within(GRACE), self.lock().lanes.len());
        let waiting = |at| self.lock().part(at).triage.waiting.clone().into_iter().map(move |it| (at, it));
        let mut suspects: Vec<_> = (0..lanes).flat_map(waiting).collect();
        suspects.sort_by_key(|(_, suspect)| {
            (suspect.key.shared, suspect.key.failure.verdict != Verdict::Timeout)
        });
        for (at, suspect) in suspects.iter().take_while(|_| !grace.is_reached()) {
            let state = self.lock();
            let (contents, lane) = (&state.folder.contents, &state.lanes[*at]);
            let part = &contents.parts[lane.part];
            let is_shown = part.triage.is_shown(suspect, &contents.groups_of(&part.plan.command));
            // A command's hang takes longer to confirm than there is time for.
            let is_slow = suspect.key.failure.verdict == Verdict::Timeout
                && lane.subject.transform.as_command().is_some_and(|command| command.timeout > GRACE / 2);
            drop(state);
            if !is_shown && !is_slow {
                self.examine(*at, suspect, &grace, None);
            }
        }
    }

    /// Runs a known program again. If it still fails, the cause that it has now is known. It is filed unless it
    /// passes, so that this campaign's folder can take the place of the earlier one.
    pub(super) fn replay(&self, known: &Known) {
        let subjects: Vec<&Subject> = self.lock().lanes.iter().map(|lane| lane.subject).collect();
        let transform = |subject: &Subject| match &known.group {
            Some(group) => self.campaign.transform_for(subject, group.program),
            None => subject.transform.clone(),
        };
        let mut subjects: Vec<_> =
            subjects.into_iter().map(|it| (transform(it), it.baseline.as_ref())).collect();
        if let Some(Group { command, .. }) = &known.group {
            // In a sweep it is for its own pipeline: the very same, or else one with the same passes.
            if subjects.iter().any(|it| it.0.to_string() == *command) {
                subjects.retain(|it| it.0.to_string() == *command);
            } else if subjects.len() > 1 {
                subjects.retain(|it| passes_of(&it.0.to_string()) == passes_of(command));
            }
        }
        let program = read_program(&known.file);
        let replay = |(transform, baseline): (Transform, Option<&Transform>)| {
            let Some((source, module)) = &program else { return Verdict::Inconclusive };
            self.replay_on(known, module, source.text(), &transform.with_stop(self.stop.clone()), baseline)
        };
        let verdict = subjects.into_iter().map(replay).max().unwrap_or(Verdict::Inconclusive);
        let is_flaky = known.group.as_ref().is_some_and(|group| group.flaky);
        let mut state = self.lock();
        match verdict {
            Verdict::Agree if !is_flaky => state.part(0).replayed.fixed.push(known.name()),
            Verdict::Agree | Verdict::Inconclusive => {
                state.part(0).replayed.unjudged.push(known.name());
                if let Some((group, folder)) = known.group.clone().zip(known.file.parent()) {
                    let kept = state.folder.copy_in(group, folder);
                    state.note(kept);
                }
            }
            _ => {}
        }
    }

    /// Inconclusive also if another fault now hides the known one. That is filed as any new failure is.
    fn replay_on(
        &self,
        known: &Known,
        module: &Module,
        text: &str,
        transform: &Transform,
        baseline: Option<&Transform>,
    ) -> Verdict {
        let (seed, program) = known.group.as_ref().map_or((0, 0), |group| (group.seed, group.program));
        let was_crash =
            known.group.as_ref().is_some_and(|group| group.failure.verdict != Verdict::Miscompile);
        let mut outcome = transform.apply_text(module, text);
        for _ in (1..REPLAYS).filter(|_| was_crash) {
            if let Outcome::Output(_) = outcome {
                outcome = transform.apply_text(module, text);
            }
        }
        let (settings, report) = retry(module, &outcome, seed ^ program, self.campaign.tolerance);
        let finding = match outcome {
            _ if !report.verdict().is_finding() => return report.verdict(),
            // Its lines must be those of the files that are written.
            Outcome::Output(_) => Finding::confirm(module, transform, &settings),
            _ => Finding::observed(module, transform, &settings, outcome),
        };
        let Ok(finding) = finding else { return Verdict::Inconclusive };
        let is_short = known.group.as_ref().map_or(text.lines().count() <= SHORT, |group| group.reduced);
        let small = match self.campaign.reduce_for {
            _ if known.group.as_ref().is_some_and(|group| group.flaky) => finding.clone().flaky(),
            _ if is_short => finding.clone().taken_as_reduced(),
            Some(time) if finding.verdict() == Verdict::Miscompile && !self.replay_stop.is_reached() => {
                finding.reduce(&self.replay_stop.within(time)).reduce_loosely(&self.replay_stop.within(time))
            }
            _ => finding.clone(),
        };
        let origin = Origin { seed, program, text: finding.input(), shared: false };
        if known.group.as_ref().is_some_and(|group| !group.accounts_for(&small)) {
            let shared = baseline.is_some_and(|baseline| is_shared(&finding, baseline, &self.stop));
            let small = self.campaign.reduce_for.map(|time| finding.reduce(&self.replay_stop.within(time)));
            self.file(&small.unwrap_or(finding.clone()), &Origin { shared, ..origin });
            return Verdict::Inconclusive;
        }
        let causes = [small.cause(), GroupKey::unreduced(&transform.to_string(), finding.failure())];
        self.lock().known.extend(causes.iter().map(GroupKey::name));
        self.file(&small, &origin);
        finding.verdict()
    }
}
