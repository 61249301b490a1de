//! The function that is timed, and a `main` that calls versions of it on made-up arguments.

use affirun_ir::{FuncOp, FunctionType, Layout, MemRefOp, MemRefType, Module, OpKind, Text, Type, Value};

/// What a `?` size and an integer argument are.
const SIZE: i64 = 512;
/// The versions are called in turn for so long each, within these numbers of rounds.
const SECONDS: f64 = 0.06;
const ROUNDS: [u32; 2] = [7, 500];
/// The clock counts quarters of a microsecond, so a short kernel is timed over calls that fill so many nanoseconds.
const LEAST_TIMED: u32 = 25_000;

pub(super) struct Kernel {
    pub name: Text,
    ty: FunctionType,
    /// For each result, whether it is a buffer that the caller has to free.
    is_owned: Vec<bool>,
}

impl Kernel {
    /// `@kernel`, or else the only public function with a body.
    pub fn of(module: &Module) -> Result<Self, String> {
        let public: Vec<_> =
            module.funcs().filter(|func| func.has_body() && func.visibility == Default::default()).collect();
        let func = match (public.iter().find(|func| &*func.name == "kernel"), &public[..]) {
            (Some(func), _) | (None, [func]) => func,
            _ => return Err("it needs a function `@kernel`, or just one public function".into()),
        };
        let is_number = |ty: &Type| ty.bits().is_some();
        let is_plain = |ty: &MemRefType| {
            ty.shape.is_some()
                && is_number(&ty.element)
                && ty.layout == Layout::Identity
                && ty.space.is_none()
        };
        if let Some(ty) = func
            .ty
            .inputs
            .iter()
            .chain(&func.ty.results)
            .find(|ty| !is_number(ty) && !ty.as_memref().is_some_and(is_plain))
        {
            return Err(format!(
                "@{} has a {ty}, and only numbers and row-major buffers of them are made up",
                func.name
            ));
        }
        let (mut allocated, mut returned) = (Vec::<Value>::new(), &[][..]);
        func.body.walk(&mut |op| match op.kind {
            OpKind::MemRef(MemRefOp::Alloc) => allocated.extend(&op.results),
            OpKind::Call(FuncOp::Return) => returned = &op.operands,
            _ => {}
        });
        let is_owned = |at: usize| {
            func.body.blocks.len() == 1
                && allocated.contains(&returned[at])
                && !returned[..at].contains(&returned[at])
        };
        Ok(Self {
            name: func.name.clone(),
            ty: func.ty.clone(),
            is_owned: (0..func.ty.results.len()).map(is_owned).collect(),
        })
    }

    pub fn is_in(&self, module: &Module) -> Result<(), String> {
        let is_same = module.func(&self.name).is_some_and(|func| func.has_body() && func.ty == self.ty);
        is_same.then_some(()).ok_or_else(|| format!("it has no @{} of the same type", self.name))
    }

    /// A `main` that prints a checksum of each version's first call, and then the nanoseconds of its shortest.
    /// It goes by the wall clock: in a virtual machine the processor's may stand still during a call.
    /// The first round only finds how many calls to time at once.
    pub fn driver(&self, versions: &[Text]) -> String {
        let (inputs, results, count) = (&self.ty.inputs, &self.ty.results, versions.len());
        let each = |types: &[Type], line: &dyn Fn(usize, &Type) -> String| -> String {
            types.iter().enumerate().map(|(at, ty)| line(at, ty)).collect()
        };
        let names = |stem: &str, types: &[Type]| {
            Vec::from_iter((0..types.len()).map(|at| format!("%{stem}{at}"))).join(", ")
        };
        let call = |version: &Text| {
            let assigned = if results.is_empty() { String::new() } else { names("result", results) + " =" };
            format!(
                "{assigned} func.call @{version}({}) : {}\n",
                names("argument", inputs),
                Type::Function(self.ty.clone().into())
            )
        };
        let frees = each(results, &|at, ty| {
            if self.is_owned[at] { format!("memref.dealloc %result{at} : {ty}\n") } else { String::new() }
        });
        let use_all = |verb: &str, stem: &str, types: &[Type]| {
            each(types, &|at, ty| {
                format!("func.call @{verb}_{stem}{at}(%{stem}{at}, %hash) : ({ty}, memref<i64>) -> ()\n")
            })
        };
        let (fills, sums) = (
            use_all("fill", "argument", inputs),
            use_all("sum", "argument", inputs) + &use_all("sum", "result", results),
        );
        let each_version = |part: &dyn Fn(usize, &Text) -> String| -> String {
            let parts = versions
                .iter()
                .enumerate()
                .map(|(at, version)| format!("scf.execute_region {{\n{}scf.yield\n}}\n", part(at, version)));
            parts.collect()
        };
        let checks = each_version(&|at, version| {
            format!(
                "affine.store %one, %hash[] : memref<i64>\n{fills}{}{sums}{frees}%sum = affine.load %hash[] : memref<i64>
                 affine.store %sum, %report[{at}] : !report\naffine.store %never, %report[{}] : !report\n",
                call(version),
                count + at
            )
        });
        let calls = each_version(&|at, version| {
            format!(
                "%best = affine.load %report[{slot}] : !report
                 %known = arith.maxsi %best, %grain : i64
                 %repeats = arith.ceildivui %least_timed, %known : i64
                 %before = func.call @rtclock() : () -> f64
                 scf.for %repeat = %zero to %repeats step %one : i64 {{\n{}{frees}}}
                 %after = func.call @rtclock() : () -> f64
                 %seconds = arith.subf %after, %before : f64
                 %scaled = arith.mulf %seconds, %billion : f64
                 %wall = arith.fptosi %scaled : f64 to i64
                 %time = arith.divsi %wall, %repeats : i64
                 %shortest = arith.minsi %best, %time : i64
                 %forgets = arith.cmpi eq, %round, %second : index
                 %better = arith.select %forgets, %time, %shortest : i64
                 affine.store %better, %report[{slot}] : !report\n",
                call(version),
                slot = count + at
            )
        });
        let arguments = each(inputs, &|at, ty| match ty {
            Type::MemRef(buffer) => {
                let sizes =
                    vec!["%size"; buffer.shape.iter().flatten().filter(|size| size.is_none()).count()];
                format!("%argument{at} = memref.alloc({}) : {ty}\n", sizes.join(", "))
            }
            Type::Float(_) => format!("%argument{at} = arith.constant 0.5 : {ty}\n"),
            _ => format!(
                "%argument{at} = arith.constant {} : {ty}\n",
                if ty.bits() > Some(10) { SIZE } else { 1 }
            ),
        });
        let helpers = each(inputs, &|at, ty| {
            for_each_cell(&format!("fill_argument{at}"), ty, fill)
                + &for_each_cell(&format!("sum_argument{at}"), ty, sum)
        }) + &each(results, &|at, ty| for_each_cell(&format!("sum_result{at}"), ty, sum));
        let ([least, most], lines, patience) = (ROUNDS, 2 * count, SECONDS * count as f64);
        format!(
            "!report = memref<{lines}xi64>
             func.func private @rtclock() -> f64
             {helpers}
             func.func @main() {{
               %zero = arith.constant 0 : i64
               %one = arith.constant 1 : i64
               %second = arith.constant 1 : index
               %grain = arith.constant 100 : i64
               %least_timed = arith.constant {LEAST_TIMED} : i64
               %never = arith.constant {} : i64
               %billion = arith.constant 1.0e9 : f64
               %patience = arith.constant {patience:.3} : f64
               %size = arith.constant {SIZE} : index
               %least = arith.constant {least} : index
               %hash = memref.alloca() : memref<i64>
               %report = memref.alloca() : !report
               {arguments}{checks}
               %start = func.call @rtclock() : () -> f64
               affine.for %round = 0 to {most} {{
                 %now = func.call @rtclock() : () -> f64
                 %spent = arith.subf %now, %start : f64
                 %has_time = arith.cmpf olt, %spent, %patience : f64
                 %is_needed = arith.cmpi slt, %round, %least : index
                 %goes_on = arith.ori %has_time, %is_needed : i1
                 scf.if %goes_on {{ {calls} }}
               }}
               vector.print punctuation <newline>
               affine.for %line = 0 to {lines} {{
                 %number = affine.load %report[%line] : !report
                 vector.print %number : i64
               }}
               return
             }}",
            i64::MAX
        )
    }
}

/// A function that runs `body` on each cell of a buffer, or once on a number, with a running hash in `%old`
/// that it leaves in `%new`. `body` is given the type of a cell and how to name it.
fn for_each_cell(name: &str, ty: &Type, body: fn(&Type, Option<&str>) -> String) -> String {
    let rank = ty.as_memref().and_then(|ty| ty.shape.as_ref()).map_or(0, Vec::len);
    let sizes = (0..rank).map(|dim| {
        format!(
            "%dim{dim} = arith.constant {dim} : index\n%size{dim} = memref.dim %value, %dim{dim} : {ty}\n"
        )
    });
    let loops = (0..rank).map(|dim| format!("affine.for %i{dim} = 0 to %size{dim} {{\n"));
    let cell =
        format!("%value[{}] : {ty}", Vec::from_iter((0..rank).map(|dim| format!("%i{dim}"))).join(", "));
    let body = ty.as_memref().map_or_else(|| body(ty, None), |buffer| body(&buffer.element, Some(&cell)));
    format!(
        "func.func private @{name}(%value: {ty}, %hash: memref<i64>) attributes {{passthrough = [\"noinline\"]}} {{
           %mixer = arith.constant 6364136223846793005 : i64
           {}%last = affine.load %hash[] : memref<i64>
           %old = arith.muli %last, %mixer : i64
           {body}
           affine.store %new, %hash[] : memref<i64>
           {} return
         }}\n",
        sizes.chain(loops).collect::<String>(),
        "}".repeat(rank)
    )
}

/// Stores one of 64 small positive numbers.
fn fill(ty: &Type, cell: Option<&str>) -> String {
    let number = match ty {
        Type::Float(_) => format!(
            "%whole = arith.sitofp %level : i64 to {ty}\n%unit = arith.constant 0.013 : {ty}\n%x = arith.mulf %whole, %unit : {ty}"
        ),
        _ => format!(
            "%wide = arith.index_cast %level : i64 to index\n%x = {}",
            if *ty == Type::Index {
                "arith.maxsi %wide, %wide : index".into()
            } else {
                format!("arith.index_cast %wide : index to {ty}")
            }
        ),
    };
    format!(
        "%one = arith.constant 1 : i64
         %new = arith.addi %old, %one : i64
         %shift = arith.constant 58 : i64
         %top = arith.shrui %new, %shift : i64
         %level = arith.addi %top, %one : i64
         {}",
        cell.map_or(String::new(), |cell| format!("{number}\naffine.store %x, {cell}"))
    )
}

/// Adds the bits of a number to the hash.
fn sum(ty: &Type, cell: Option<&str>) -> String {
    let (load, x) = cell.map_or((String::new(), "%value"), |cell| (format!("%x = affine.load {cell}"), "%x"));
    let integer = ty.bits().map_or(Type::Index, |bits| Type::Int(bits as u8));
    let bits = match ty {
        Type::Float(_) => format!(
            "%is_nan = arith.cmpf uno, {x}, {x} : {ty}
             %raw = arith.bitcast {x} : {ty} to {integer}
             %nan = arith.constant -1 : {integer}
             %plain = arith.select %is_nan, %nan, %raw : {integer}
             %bits = arith.index_cast %plain : {integer} to index"
        ),
        Type::Index => format!("%bits = arith.maxsi {x}, {x} : index"),
        _ => format!("%bits = arith.index_cast {x} : {ty} to index"),
    };
    // The shift brings the sign bits down, where later multiplications keep them.
    format!(
        "{load}\n{bits}
         %wide = arith.index_cast %bits : index to i64
         %mixed = arith.addi %old, %wide : i64
         %half = arith.constant 32 : i64
         %high = arith.shrui %mixed, %half : i64
         %new = arith.xori %mixed, %high : i64"
    )
}
