//! Random programs that are valid and defined for every input, made from bytes.
//!
//! A program is a row of nests ([`body`]). Each walks over an earlier buffer ([`plan`]), which decides its
//! loops ([`nest`]), and computes and stores something ([`statement`]). Every subscript knows its range
//! ([`index`]) and every buffer which of its cells are defined ([`buffer`]), so nothing has to be run.

mod access;
mod alias;
mod arithmetic;
mod body;
mod buffer;
mod call;
mod choices;
mod features;
mod function;
mod guard;
mod index;
mod nest;
mod plan;
mod statement;

use std::fmt;

use affirun_ir::{Module, Op, OpKind, Text, Type, Visibility};
pub use features::{Feature, Features, UnknownFeature};

use access::{Access, Touch};
use buffer::BufferId;
use choices::Choices;
use function::Function;

/// How many bytes the choices for the program as a whole take.
const HEADER: usize = 32;

/// A generated module with one public function, `@kernel`. `Debug` prints it as MLIR.
#[derive(Clone)]
pub struct Program {
    /// The module.
    pub module: Module,
    /// The features that it has.
    pub features: Features,
    /// The name of the stub to check it with, if it has external calls or unknown ops. It is defined under
    /// the other kinds too.
    pub stub: Option<&'static str>,
}

impl Program {
    /// How many of the first bytes bear on the program as a whole.
    pub const HEAD: usize = Choices::SWARM + HEADER;
    /// The most bytes that a program is made from.
    pub const BYTES: usize = Self::HEAD + body::MOST_STEPS * body::STEP;

    /// Program number `index` of the sequence that `seed` stands for, with none but the `allowed` features.
    pub fn seeded(seed: u64, index: u64, allowed: Features) -> Self {
        let mut bytes = [0; Self::BYTES];
        let start = fastrand::Rng::with_seed(seed).u64(..) ^ index;
        fastrand::Rng::with_seed(start).fork().fill(&mut bytes);
        Self::from_bytes(&bytes, allowed)
    }

    /// The program that any bytes stand for, with none but the `allowed` features.
    pub fn from_bytes(bytes: &[u8], allowed: Features) -> Self {
        let generator = Generator {
            choices: Choices::new(bytes, allowed),
            module: Module::default(),
            function: Function::new(),
            element: Type::Int(32),
            calls_out: false,
            touches: Vec::new(),
            unfinished: Vec::new(),
            last_store: None,
        };
        generator.program()
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "// features: {}", self.features)?;
        if let Some(stub) = self.stub {
            writeln!(f, "// stubs: {stub}")?;
        }
        write!(f, "{}", self.module)
    }
}

/// The state of one program's making. Its methods are spread over this folder by what they add.
struct Generator<'a> {
    choices: Choices<'a>,
    module: Module,
    function: Function,
    /// The type of most cells.
    element: Type,
    calls_out: bool,
    /// What the open nest has touched so far.
    touches: Vec<Touch>,
    /// The temporaries that are only defined once the open nest has run.
    unfinished: Vec<BufferId>,
    /// The open nest's last store, if every iteration makes it.
    last_store: Option<Access>,
}

impl Generator<'_> {
    fn program(mut self) -> Program {
        let (count, stub) = self.section(HEADER - 4, |this| {
            let count = this.choices.one_of(&[2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 4, 4, 4, 5, 5, body::MOST_STEPS]);
            let stub =
                this.choices.one_of(&["havoc", "havoc", "havoc", "retain", "retain", "retain", "read"]);
            this.element = this.draw_element();
            this.function.last_read = Some(this.first_input());
            (count, stub)
        });
        self.steps(count, false);
        self.section(4, Self::return_buffer);
        self.release_scope();
        if self.choices.enabled(Feature::LeadingNests) && self.function.lead_with_nest() {
            self.choices.note(Feature::LeadingNests);
        }
        self.module.ops.push(Op::new(self.function.finish("kernel", Visibility::Public), &[], &[]));
        Program { module: self.module, features: self.choices.used, stub: self.calls_out.then_some(stub) }
    }

    /// A name that starts with `stem` and that no symbol has yet.
    fn symbol_name(&self, stem: &str) -> Text {
        let name = |op: &Op| match &op.kind {
            OpKind::Func(func) => func.name.starts_with(stem),
            OpKind::Global(global) => global.name.starts_with(stem),
            _ => false,
        };
        match self.module.ops.iter().filter(|op| name(op)).count() {
            0 => stem.into(),
            taken => format!("{stem}{taken}").into(),
        }
    }
}
