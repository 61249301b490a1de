//! The text of `opt --pass-pipeline`.

use std::str::FromStr;

use affirun_driver::Pass;
use affirun_fusion::{Options, Remark};
use affirun_ir::{Module, OpKind};
use anyhow::{bail, ensure};

const FUSION: &str = "affine-loop-fusion";
const MODULE: &str = "builtin.module";

/// Runs of the fusion pass, in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pipeline(Vec<Step>);

#[derive(Clone, Debug, PartialEq)]
struct Step {
    /// The ops that it is nested under, below the root module.
    anchors: Vec<String>,
    options: Options,
}

/// The complaint about a pass that is not ours.
pub fn other_pass(name: &str) -> String {
    format!(
        "`{name}` is no pass or flag of affirun opt, whose only pass is {FUSION}; \
         run other passes with mlir-opt, or test them with `affirun check --against`"
    )
}

impl Pipeline {
    /// The pipeline that flags stand for.
    pub fn of(passes: Vec<Options>) -> Self {
        Self(passes.into_iter().map(|options| Step { anchors: Vec::new(), options }).collect())
    }

    /// Runs it, and adds to the remarks if they are wanted.
    pub fn run(&self, module: &mut Module, remarks: &mut Option<Vec<Remark>>) {
        self.0.iter().for_each(|step| fuse_under(module, &step.anchors, &step.options, remarks));
    }
}

fn fuse_under(module: &mut Module, anchors: &[String], options: &Options, remarks: &mut Option<Vec<Remark>>) {
    match anchors {
        [] => fuse(module, options, remarks),
        [anchor] if anchor == "func.func" || anchor == "any" => fuse(module, options, remarks),
        [anchor, inner @ ..] if anchor == MODULE || anchor == "any" => {
            for op in &mut module.ops {
                if let OpKind::Module(nested) = &mut op.kind {
                    fuse_under(nested, inner, options, remarks);
                }
            }
        }
        // What stands under any other op is carried through untouched.
        _ => {}
    }
}

fn fuse(module: &mut Module, options: &Options, remarks: &mut Option<Vec<Remark>>) {
    match remarks {
        Some(remarks) => remarks.extend(affirun_fusion::fuse_with_remarks(module, options)),
        None => drop(affirun_fusion::fuse(module, options)),
    }
}

impl FromStr for Pipeline {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let step = |pass: Pass| {
            ensure!(pass.name() == FUSION, other_pass(pass.name()));
            let Some(([root], below)) = pass.anchors.split_first_chunk() else {
                bail!("wrap the pipeline in the op that it runs on: {MODULE}({text})");
            };
            ensure!(root == MODULE || root == "any", "it runs on a module: write {MODULE}({text})");
            Ok(Step { anchors: below.to_vec(), options: pass.options.join(" ").parse()? })
        };
        Pass::parse_all(text)?.into_iter().map(step).collect::<Result<_, _>>().map(Self)
    }
}
