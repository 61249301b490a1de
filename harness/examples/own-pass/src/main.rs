//! Finds a program that a pipeline gets wrong, then the pass that is to blame, and reduces the program for it.

use affirun::{Campaign, Finding, Outcome, Settings, Source, Stop, Transform, bisect_passes};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let passes = [own_pass::commute(), own_pass::commute_too_much()];
    let in_turn = passes.clone();
    let pipeline = Transform::function("pipeline", move |module| {
        for pass in &in_turn {
            let Outcome::Output(output) = pass.apply(module) else { panic!("{pass} failed") };
            *module = output.module;
        }
        true
    });

    let folder = tempfile::tempdir()?;
    let mut campaign = Campaign::new(pipeline);
    (campaign.runs, campaign.reduce_for) = (Some(200), None);
    let summary = campaign.run(folder.path(), &Stop::default(), |_| {})?;
    println!("{} of {} programs fail", summary.failed, summary.programs);

    let found = summary.findings.first().ok_or("the campaign found nothing")?;
    let module = Source::new("input.mlir", std::fs::read_to_string(found.dir.join("input.mlir"))?).parse()?;
    let faulty = bisect_passes(&module, &passes, &Settings::default()).ok_or("no pass is wrong")?;
    println!("the faulty pass is {}", passes[faulty.index]);
    assert_eq!(faulty.index, 1);

    let finding = Finding::confirm(&faulty.input, &passes[faulty.index], &Settings::default());
    let small = finding.map_err(|report| report.to_string())?.reduce(&Stop::default());
    println!("{}\n{}", small.input(), small.explanation());
    Ok(())
}
