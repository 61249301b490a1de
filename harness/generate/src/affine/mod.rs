//! Affine loop nests over buffers.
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
mod function;
mod guard;
mod index;
mod nest;
mod plan;
mod statement;

use affirun_ir::{Module, Op, OpKind, Text, Type, Visibility};

use crate::choices::Choices;
use crate::{Feature, Generated};
use access::{Access, Touch};
use function::{BufferId, Function};

/// How many bytes the choices for the program as a whole take, and those for its nests.
pub(crate) const HEADER: usize = 32;
pub(crate) const BODY: usize = body::MOST_STEPS * body::STEP;

/// The features that affine programs may have.
pub(crate) fn features() -> &'static [Feature] {
    &Feature::ALL[..=Feature::Math as usize]
}

pub(crate) fn program(choices: Choices) -> Generated {
    let generator = Generator {
        choices,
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
    fn program(mut self) -> Generated {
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
        if self.choices.enabled(Feature::LeadingNests) && self.function.hoist_first_nest() {
            self.choices.note(Feature::LeadingNests);
        }
        self.module.ops.push(Op::new(self.function.finish("kernel", Visibility::Public), &[], &[]));
        Generated { module: self.module, features: self.choices.used, stub: self.calls_out.then_some(stub) }
    }

    /// Runs `part` on the next `length` bytes.
    fn section<T>(&mut self, length: usize, part: impl FnOnce(&mut Self) -> T) -> T {
        let outer_end = self.choices.enter(length);
        let made = part(self);
        self.choices.leave(outer_end);
        made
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
