//! `affirun bench --run`.

use affirun::bench::{self, CodeTiming, show_time, time_code};
use affirun::{Runner, Source, Transform};
use affirun_ir::Module;
use serde_json::{Value, json};

use super::Args;
use crate::cli::{Status, output};

pub fn run(
    args: &Args,
    programs: &[(Source, Module)],
    ours: &Transform,
    against: Option<&Transform>,
) -> anyhow::Result<Status> {
    let (runner, say) = (args.heap.runner(Runner::beside(&args.mlir_opt)?), args.table(programs));
    let passes: Vec<(&str, &Transform)> =
        [("ours", ours)].into_iter().chain(against.map(|pass| ("against", pass))).collect();
    let headings = passes.iter().flat_map(|(who, _)| [*who, "speed-up"]);
    say("program", &Vec::from_iter(["unfused"].into_iter().chain(headings).map(String::from)))?;

    let (mut rows, mut is_wrong, mut is_incomplete) = (Vec::new(), false, false);
    for (source, module) in programs {
        let name = source.name();
        let mut failed = |who: &str, why: &str| {
            output::tell(format_args!("{name}: {who}: {why}"));
            is_incomplete = true;
            json!({ "error": why })
        };
        let versions: Vec<_> =
            passes.iter().map(|(_, pass)| bench::output(pass, module, source.text())).collect();
        let mut row = json!({ "name": name, "ours": null, "against": null });
        let mut cells = Vec::new();
        match time_code(&runner, module, &versions) {
            Err(why) => row["unfused"] = failed("unfused", &why),
            Ok((unfused, timings)) => {
                row["unfused"] = json!({ "seconds": unfused.as_secs_f64() });
                cells.push(show_time(unfused));
                for (&(who, _), timing) in passes.iter().zip(timings) {
                    let (shown, entry): ([String; 2], Value) = match timing {
                        Ok(CodeTiming { time, agrees: true }) => {
                            let speed_up = unfused.div_duration_f64(time);
                            (
                                [show_time(time), format!("{speed_up:.2}")],
                                json!({ "agrees": true, "seconds": time.as_secs_f64(), "speed_up": speed_up }),
                            )
                        }
                        Ok(_) => {
                            is_wrong = true;
                            (["wrong", "-"].map(String::from), json!({ "agrees": false }))
                        }
                        Err(why) => (["-", "-"].map(String::from), failed(who, &why)),
                    };
                    cells.extend(shown);
                    row[who] = entry;
                }
            }
        }
        cells.resize(1 + 2 * passes.len(), "-".into());
        say(name, &cells)?;
        rows.push(row);
    }
    match args.json.json {
        true => output::json(&json!({ "heap": args.heap.name(), "programs": rows }))?,
        false => output::say(format_args!(
            "The shortest call under mlir-runner -O3, on a {} heap.",
            args.heap.name()
        ))?,
    }
    Ok(if is_wrong {
        Status::Finding
    } else if is_incomplete {
        Status::Inconclusive
    } else {
        Status::Fine
    })
}
