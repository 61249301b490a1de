//! An SMT solver that is an outside program.

use std::path::Path;

use affirun_oracle::Solver;

/// The solver that `command` and its arguments start, without a shell. It must read SMT-LIB from its standard
/// input; `z3` alone is given the flags for that. It is not started until a proof needs it.
///
/// ```
/// let mut settings = affirun::Settings::default();
/// settings.solver = Some(affirun::solver("z3", &[]));
/// ```
pub fn solver(command: &str, arguments: &[String]) -> Solver {
    let mut words = [&[command.into()], arguments].concat();
    if Path::new(command).file_stem().is_some_and(|name| name == "z3") {
        let has = |flag: &str| arguments.iter().any(|word| word.split(':').next() == flag.split(':').next());
        words.extend(["-in", "-memory:1024"].into_iter().filter(|flag| !has(flag)).map(String::from));
    }
    Solver::new(command, move |script, patience| affirun_driver::pipe(&words, script, patience))
}
