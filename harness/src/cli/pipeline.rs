//! The text of `opt --pass-pipeline`.

use std::str::FromStr;

use affirun_fusion::{Options, Remark};
use affirun_ir::{Module, OpKind};
use anyhow::{Context, bail, ensure};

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
        let (mut steps, mut anchors, mut rest) = (Vec::new(), Vec::<String>::new(), text.trim());
        while !rest.is_empty() {
            let (name, after) = rest.split_at(rest.find(['(', ')', '{', ',']).unwrap_or(rest.len()));
            let name = name.trim();
            if let Some(inside) = after.strip_prefix('(') {
                anchors.push(name.into());
                rest = inside;
                continue;
            }
            let (options, after) = match after.strip_prefix('{') {
                Some(inside) => inside.split_once('}').context("a `{` is never closed")?,
                None => ("", after),
            };
            if !name.is_empty() {
                ensure!(name == FUSION, other_pass(name));
                let Some(([root], below)) = anchors.split_first_chunk() else {
                    bail!("wrap the pipeline in the op that it runs on: {MODULE}({text})");
                };
                ensure!(root == MODULE || root == "any", "it runs on a module: write {MODULE}({text})");
                steps.push(Step { anchors: below.to_vec(), options: options.parse()? });
            }
            let mut after = after.trim_start().chars();
            match after.next() {
                Some(')') => drop(anchors.pop().context("a `)` closes nothing")?),
                Some(',') | None => {}
                Some(other) => bail!("expected `,` or `)` after a pass, and found `{other}`"),
            }
            rest = after.as_str().trim_start();
        }
        ensure!(anchors.is_empty(), "a `(` is never closed");
        Ok(Self(steps))
    }
}
