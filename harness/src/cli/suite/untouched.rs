//! Keeping the functions that a pass left alone out of a comparison.

use affirun_ir::{Module, Op, OpKind, Text, Visibility};
use rustc_hash::FxHashMap;

/// The names that follow an `@`.
pub fn symbols(text: &str) -> impl Iterator<Item = &str> {
    text.split('@').skip(1).map(|rest| rest.split_at(name_length(rest)).0)
}

fn name_length(text: &str) -> usize {
    text.find(|letter: char| !letter.is_ascii_alphanumeric() && !"_.$".contains(letter)).unwrap_or(text.len())
}

/// The public functions that are the same on both sides and rest on nothing that could differ, unless those are all.
/// A part's verdict is not to depend on what its pass left alone.
pub fn untouched_functions(source: &Module, target: &Module) -> Vec<Text> {
    let texts = |module: &Module| -> FxHashMap<Text, String> {
        let text = |op: &Op| {
            if let OpKind::Func(func) = &op.kind { Some((func.name.clone(), canonical(op))) } else { None }
        };
        module.ops.iter().filter_map(text).collect()
    };
    let public: Vec<_> =
        source.funcs().filter(|func| func.visibility == Visibility::Public && func.has_body()).collect();
    if public.len() < 2 {
        return Vec::new();
    }
    let (before, after) = (texts(source), texts(target));
    let is_same = |name: &str| before.get(name).is_some_and(|text| after.get(name) == Some(text));
    let is_external = |name: &str| is_same(name) && source.func(name).is_some_and(|func| !func.has_body());
    let is_untouched = |name: &Text| {
        let text = &before[name];
        is_same(name)
            && !text.contains("dense_resource")
            && symbols(text).all(|used| used == &**name || is_external(used))
    };
    let untouched: Vec<_> = public.iter().map(|func| func.name.clone()).filter(is_untouched).collect();
    if untouched.len() < public.len() { untouched } else { Vec::new() }
}

/// A function's text without aliases, and with its values numbered in order.
fn canonical(function: &Op) -> String {
    let mut alone = Module::default();
    alone.ops.push(function.clone());
    let (text, mut numbers) = (format!("{alone:#}"), FxHashMap::default());
    let renamed = |(at, piece)| {
        let piece: &str = piece;
        let (name, rest) = piece.split_at(if at == 0 { 0 } else { name_length(piece) });
        let next = numbers.len();
        format!("%{}{rest}", numbers.entry(name).or_insert(next))
    };
    text.split('%').enumerate().map(renamed).collect()
}

/// Keeps functions out of a comparison, which is of the public ones.
pub fn hide(module: &mut Module, names: &[Text]) {
    module
        .funcs_mut()
        .filter(|func| names.contains(&func.name))
        .for_each(|func| func.visibility = Visibility::Private);
}
