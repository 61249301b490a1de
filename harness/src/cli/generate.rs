//! `affirun gen`.

use affirun::{Family, Feature, Features, Program};

use super::{Status, output};

/// Print random programs that are valid, and defined for every input
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  affirun gen --seed 3 --count 100 --without calls,views | mlir-opt --split-input-file"
)]
pub struct Args {
    /// The sequence of programs; `affirun fuzz` checks the same ones for the same seed
    #[arg(long, default_value_t = 0, value_name = "S")]
    seed: u64,
    /// How many to print, with `// -----` between them
    #[arg(long, default_value_t = 1, value_name = "N")]
    count: u64,
    /// The number of the first one in the sequence
    #[arg(long, default_value_t = 0, value_name = "N")]
    first: u64,
    #[command(flatten)]
    features: FeatureFlags,
    /// Print the names of the features, and no programs
    #[arg(long)]
    list_features: bool,
}

/// Which families programs are drawn from, and which features they may have.
#[derive(clap::Args)]
pub struct FeatureFlags {
    /// Kinds of program: affine, scalar, control, views, vector, tensor
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    family: Vec<Family>,
    /// Features that no program is to have (see `affirun gen --list-features`)
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    without: Vec<Feature>,
    /// Features to allow that are off by default: unknown-ops
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    with: Vec<Feature>,
}

impl FeatureFlags {
    /// The families that were named, if any.
    pub fn families(&self) -> Vec<Family> {
        self.family.clone()
    }

    pub fn features(&self) -> Features {
        let allowed = self.with.iter().copied().fold(Features::default(), Features::with);
        self.without.iter().copied().fold(allowed, Features::without)
    }
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    if args.list_features {
        for feature in Feature::ALL {
            output::say(format_args!("{feature:22} {}", feature.description()))?;
        }
        return Ok(Status::Fine);
    }
    let (families, features) = (args.features.families(), args.features.features());
    for number in 0..args.count {
        let index = args.first.wrapping_add(number);
        let family =
            index.checked_rem(families.len() as u64).map_or(Family::Affine, |turn| families[turn as usize]);
        let program = Program::of_family(family, args.seed, index, features);
        let marker = if number > 0 { "\n// -----\n\n" } else { "" };
        output::write(None, format!("{marker}{program:?}").as_bytes())?;
    }
    Ok(Status::Fine)
}
