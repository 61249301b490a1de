//! Reads the ops of a loop body: the cells that they touch, their arithmetic and its chains.

use affirun_ir::{AffineBinary, Layout, Op, Type, Value, Values};
use smallvec::SmallVec;

use super::{Chain, Reference, Statements};
use crate::analysis::cost::machine::OpCost;
use crate::analysis::cost::{Inlined, UNKNOWN_SIZE};
use crate::analysis::memory::subscripted;
use crate::analysis::{Algebra, Linear, Memory, Nest, Node, Start, Var};

/// Only so many cells of a body are told apart, which keeps the pass linear.
const MAX_REFERENCES: usize = 96;

struct Reader<'r, 'a> {
    statements: Statements,
    values: &'r Values,
    memory: &'r Memory<'a>,
    algebra: &'r mut Algebra,
    inlined: Option<Inlined<'r, 'a>>,
    /// The latest values that depend on an entry of `iter_args` or on a load, with that entry or buffer.
    chains: SmallVec<[(Value, Value, Chain); 16]>,
    indices: SmallVec<[Value; 4]>,
}

impl Statements {
    pub(in crate::analysis::cost) fn new<'a>(
        nest: &Nest<'a>,
        values: &Values,
        memory: &Memory<'a>,
        algebra: &mut Algebra,
        inlined: Option<Inlined<'_, 'a>>,
    ) -> Self {
        let (statements, chains, indices) = Default::default();
        let mut reader = Reader { statements, values, memory, algebra, inlined, chains, indices };
        let mut longest = None;
        let arguments = nest.carried.iter().filter_map(|carried| match carried.start {
            Start::Argument { argument, .. } => Some((argument, carried.next)),
            Start::Reduction(_) => None,
        });
        reader.chains.extend(arguments.clone().map(|(argument, _)| (argument, argument, Chain::default())));
        reader.nodes(&nest.body);
        if !nest.carried.is_empty() {
            let unknown = Chain { latency: 3.0, is_ordered: true };
            let chains = arguments.map(|(argument, next)| reader.chain(next, argument).unwrap_or(unknown));
            longest = Some(chains.reduce(Chain::longer).unwrap_or(unknown));
        }
        let mut statements = reader.statements;
        statements.carried = longest;
        // As in a merged loop, LLVM may not find it worth vectorising around calls.
        statements.is_scalar |= inlined.is_some() && statements.calls > 0.0;
        // A temporary that lives in one cell of one iteration becomes a register.
        statements
            .references
            .retain(|cell| cell.reads || memory.temporary_accesses(cell.buffer) != Some(cell.uses));
        statements
    }
}

impl Chain {
    fn longer(self, other: Self) -> Self {
        Self { latency: self.latency.max(other.latency), is_ordered: self.is_ordered || other.is_ordered }
    }
}

impl<'a> Reader<'_, 'a> {
    fn nodes(&mut self, nodes: &[Node<'a>]) {
        for node in nodes {
            match node {
                Node::Op(op) => self.op(op),
                Node::Nest(_) | Node::Region(..) if !node.has_loops() => {
                    self.statements.is_scalar = true;
                    self.statements.ops += 2.0;
                    node.children().for_each(|child| self.nodes(std::slice::from_ref(child)));
                }
                _ => {}
            }
        }
    }

    fn chain(&self, value: Value, source: Value) -> Option<Chain> {
        let mut latest = self.chains.iter().rev().take(MAX_REFERENCES);
        latest.find(|entry| (entry.0, entry.1) == (value, source)).map(|entry| entry.2)
    }

    fn op(&mut self, op: &Op) {
        let result = op.results.first().copied();
        if let Some((inlined, result)) = self.inlined.zip(result)
            && let Some(iteration) = inlined.iterations.get(&result)
        {
            iteration.iter().for_each(|(iv, form)| self.algebra.define(*iv, form.clone()));
            self.nodes(inlined.nodes);
            return iteration.iter().for_each(|(iv, _)| self.algebra.undefine(*iv));
        }
        match result.filter(|&result| *self.values.ty(result) == Type::Index) {
            Some(index) if self.algebra.is_defined(index) => return,
            index => self.indices.extend(index),
        }
        if self.access(op).is_some() {
            return;
        }
        let (cost, statements) = (OpCost::of(op, self.values), &mut self.statements);
        statements.ops += f64::from(cost.scalar > 0.0);
        statements.calls += cost.call;
        statements.arithmetic[0] += cost.scalar;
        statements.arithmetic[1] += cost.vector.unwrap_or(0.0);
        statements.is_scalar |= cost.vector.is_none();
        let Some(result) = result else { return };
        let end = self.chains.len();
        for at in end.saturating_sub(MAX_REFERENCES)..end {
            let (value, source, chain) = self.chains[at];
            if op.operands.contains(&value) {
                let chain = Chain {
                    latency: chain.latency + cost.latency,
                    is_ordered: chain.is_ordered || !cost.is_associative,
                };
                let has_room = self.chains.len() < end + 4;
                match self.chains[end..].iter_mut().find(|entry| entry.1 == source) {
                    Some(entry) => entry.2 = entry.2.longer(chain),
                    None if has_room => self.chains.push((result, source, chain)),
                    None => {}
                }
            }
        }
    }

    fn access(&mut self, op: &Op) -> Option<()> {
        let access = subscripted(op, self.values)?;
        let (buffer, ty) = (access.memref, self.values.ty(access.memref).as_memref()?);
        let element = ty.element.bytes(None).unwrap_or(8).min(1 << 16) as i64;
        let (mut address, mut size, mut is_indirect) = (Linear::default(), element, false);
        let (shape, subscripts) = (ty.shape.as_ref()?, access.subscripts(self.values, self.algebra)?);
        for (dim, subscript) in subscripts.iter().enumerate().rev() {
            let stride = match &ty.layout {
                Layout::Strided { strides, .. } => {
                    strides[dim].map_or(size, |stride| stride.saturating_mul(element))
                }
                _ => size,
            };
            match subscript {
                Some(subscript) => address = address.plus_times(subscript, stride),
                None => is_indirect = true,
            }
            size = size.saturating_mul(shape[dim].unwrap_or(UNKNOWN_SIZE));
        }
        self.statements.is_scalar |= access.is_vector();
        let stored = access.writes.then(|| self.chain(op.operands[0], buffer)).flatten().unwrap_or_default();
        let references = &mut self.statements.references;
        let mut chain = Chain::default();
        if let Some(cell) =
            references.iter_mut().find(|cell| cell.buffer == buffer && cell.address == address)
        {
            (cell.uses, cell.writes) = (cell.uses + 1, cell.writes || access.writes);
            cell.chain = cell.chain.longer(stored);
            chain = cell.chain;
        } else if references.len() < MAX_REFERENCES {
            let mut strides = SmallVec::new();
            add_strides(self.algebra, &address, 1.0, true, &mut strides);
            references.push(Reference {
                buffer,
                is_indirect: is_indirect || strides.iter().any(|(value, ..)| self.indices.contains(value)),
                address,
                strides,
                element: element as f64,
                reads: !access.writes,
                writes: access.writes,
                uses: 1,
                is_allocated_here: self.memory.allocation(self.memory.viewed(buffer)).is_some(),
                chain: stored,
            });
        } else {
            self.statements.ops += 1.0;
        }
        self.chains.extend(op.results.first().map(|&loaded| (loaded, buffer, chain)));
        Some(())
    }
}

fn add_strides(
    algebra: &Algebra,
    form: &Linear,
    scale: f64,
    is_even: bool,
    strides: &mut SmallVec<[(Value, f64, bool); 3]>,
) {
    for &(var, coefficient) in form.terms() {
        let scale = scale * coefficient as f64;
        match var {
            Var::Value(value) => match strides.iter_mut().find(|(other, ..)| *other == value) {
                Some(known) => *known = (value, known.1 + scale, false),
                None => strides.push((value, scale, is_even)),
            },
            Var::Atom(id) => {
                let atom = algebra.atom(id);
                let factor = match (atom.operator, atom.divisor()) {
                    (AffineBinary::FloorDiv, Some(divisor)) => 1.0 / divisor as f64,
                    (AffineBinary::Mul, _) => UNKNOWN_SIZE as f64,
                    _ => 1.0,
                };
                add_strides(algebra, &atom.left, scale * factor, false, strides);
            }
        }
    }
}
