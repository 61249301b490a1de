//! What a dying compiler leaves on its standard error, as a value.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How many frames are kept, below those of the crash handler.
const FRAMES: usize = 8;
/// The most frames that a crash handler takes, and how many at the bottom of a stack start the program.
const HANDLER_DEPTH: usize = 8;
const MAINS_CALLERS: usize = 3;
/// How many bytes are kept of one of a compiler's messages, and of all that it wrote.
pub(crate) const MESSAGE: usize = 600;
pub(crate) const LOG: usize = 16 << 10;

/// Frames of the machinery that reports a crash, which are the same whatever went wrong.
const HANDLER_FRAMES: &[&str] = &[
    "PrintStackTrace",
    "RunSignalHandlers",
    "SignalHandler",
    "libc.so",
    "libpthread",
    "libsystem_",
    "__restore_rt",
    "pthread_kill",
    "__assert",
    "llvm_unreachable_internal",
    "report_fatal_error",
    "report_bad_alloc_error",
];

/// Frames of the verifier and the printer. They fall over IR that a pass has corrupted, each time elsewhere.
const VICTIM_FRAMES: &[&str] = &[
    "AsmPrinter",
    "AsmState",
    "Operation::print",
    "verifyInvariants",
    "verifyRegionInvariants",
    "mlir::verify",
    "Diagnostic",
];
/// Libraries that fault in many places when their caller hands them something unsound.
const LIBRARY_FRAMES: [&str; 2] = ["mlir::presburger::", "llvm::"];

/// How a transform died.
#[derive(Clone, Debug, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Crash {
    /// The signal's name, such as `SIGSEGV`, or `panic`.
    pub signal: String,
    /// The text of the failed assertion, fatal error or panic.
    pub assertion: Option<String>,
    /// The top of the stack, innermost first and without the crash handler. A frame with no symbol is
    /// its library's name and its place in a page.
    pub stack: Vec<String>,
    /// What a command wrote on its standard error, less the middle if that is long. It holds addresses, so
    /// it has no part in equality.
    #[serde(skip)]
    pub log: String,
}

impl PartialEq for Crash {
    fn eq(&self, other: &Self) -> bool {
        (&self.signal, &self.assertion, &self.stack) == (&other.signal, &other.assertion, &other.stack)
    }
}

impl Crash {
    #[doc(hidden)]
    pub fn new(signal: String, assertion: Option<String>, stack: Vec<String>) -> Self {
        Self { signal, assertion, stack, log: String::new() }
    }

    pub(crate) fn panic(message: Option<&str>, place: Option<String>) -> Self {
        Self::new("panic".into(), message.map(|text| clipped(text, MESSAGE)), place.into_iter().collect())
    }

    /// Reads the assertion and the stack from what LLVM's tools print as they die.
    pub(crate) fn from_log(signal: String, log: &str) -> Self {
        let lines: Vec<&str> = log.lines().collect();
        let assertion = lines.iter().rposition(|line| is_fatal(line)).map(|at| {
            // `llvm_unreachable` and Rust print the message on a line of its own.
            match (lines[at], at.checked_sub(1), lines.get(at + 1)) {
                (line, Some(before), _) if line.starts_with("UNREACHABLE") => {
                    format!("{}: {line}", lines[before])
                }
                (line, _, Some(message)) if line.contains("panicked at") => format!("{line} {message}"),
                (line, ..) => line.trim().to_owned(),
            }
        });
        let dump = lines.iter().rposition(|line| line.starts_with("Stack dump")).unwrap_or(0);
        let frames: Vec<&str> = lines[dump..].iter().copied().filter(|line| frame(line).is_some()).collect();
        // The handler's frames come first, with nameless ones among them; `main`'s callers are in libc too.
        let is_handler = |line: &&str| HANDLER_FRAMES.iter().any(|name| line.contains(name));
        // Where the handler has no symbols, the first frame that tells is libc's way into it.
        let above_main = &frames[..frames.len().saturating_sub(MAINS_CALLERS)];
        let mut start = above_main.iter().take(HANDLER_DEPTH).position(is_handler).unwrap_or(0);
        while let Some(next) = frames[start..].iter().take(3).position(is_handler) {
            start += next + 1;
        }
        let stack = frames[start..].iter().filter_map(|line| frame(line)).take(FRAMES);
        let stack = stack.map(|frame| clipped(&frame, MESSAGE)).collect();
        Self {
            signal,
            assertion: assertion.map(|text| clipped(&text, MESSAGE)),
            stack,
            log: clipped(log, LOG),
        }
    }

    /// Whether `log` shows a crash, for wrappers that hide the signal behind an exit status.
    pub(crate) fn is_in(log: &str) -> bool {
        log.lines().any(|line| line.starts_with("Stack dump") || is_fatal(line))
    }

    /// The frames that name a function.
    pub(crate) fn functions(&self) -> impl Iterator<Item = &str> {
        self.stack.iter().map(String::as_str).filter(|frame| !frame.starts_with('<'))
    }

    /// What two crashes of one cause share: the assertion's text, or else the top of the stack.
    #[doc(hidden)]
    pub fn signature(&self) -> String {
        let top = self.functions().next();
        let in_library = |frame: &str| LIBRARY_FRAMES.iter().any(|prefix| frame.starts_with(prefix));
        match (&self.assertion, top) {
            (Some(text), Some(place)) if self.signal == "panic" => {
                format!("{place}: {}", without_numbers(text))
            }
            (Some(text), _) => without_numbers(text.find("Assertion").map_or(text, |at| &text[at..])),
            _ if self.functions().any(|frame| VICTIM_FRAMES.iter().any(|name| frame.contains(name))) => {
                "corrupt IR stops the verifier or printer".into()
            }
            (None, Some(function))
                if in_library(function)
                    && let Some(caller) = self.functions().find(|frame| !in_library(frame)) =>
            {
                format!("a fault below {caller}")
            }
            (None, Some(function)) if self.stack[0] == function => format!("{} in {function}", self.signal),
            (None, _) => {
                self.stack.first().map_or(self.signal.clone(), |frame| format!("{} at {frame}", self.signal))
            }
        }
    }
}

impl fmt::Display for Crash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.signal)?;
        if let Some(assertion) = &self.assertion {
            write!(f, ": {assertion}")?;
        }
        self.stack.iter().enumerate().try_for_each(|(depth, frame)| write!(f, "\n  #{depth} {frame}"))
    }
}

/// `text` with each run of digits as `N`, so that sizes and addresses do not tell two messages apart.
pub fn without_numbers(text: &str) -> String {
    let mut plain = String::new();
    let mut in_number = false;
    for character in text.chars() {
        let was_in_number = in_number;
        in_number =
            character.is_ascii_digit() || in_number && (character.is_ascii_hexdigit() || character == 'x');
        match (in_number, was_in_number) {
            (false, _) => plain.push(character),
            (true, false) => plain.push('N'),
            (true, true) => {}
        }
    }
    plain
}

/// `text`, less its middle if it has more than `most` bytes.
pub(crate) fn clipped(text: &str, most: usize) -> String {
    if text.len() <= most {
        return text.into();
    }
    let (head, tail) = (text.floor_char_boundary(most / 2), text.ceil_char_boundary(text.len() - most / 2));
    format!("{} [...] {}", &text[..head], &text[tail..])
}

fn is_fatal(line: &str) -> bool {
    let starts = ["LLVM ERROR:", "UNREACHABLE executed", "Assertion failed:", "SUMMARY: AddressSanitizer"];
    starts.iter().any(|start| line.starts_with(start))
        || line.contains("Assertion `") && line.contains("failed")
        || line.starts_with("thread '") && line.contains("panicked at")
}

/// The function in `#4 0x7f8e f(int) (lib.so+0x61)` or in `4  lib.so 0x7f8e f(int) + 82`, else `<lib.so+..f8e>`.
fn frame(line: &str) -> Option<String> {
    let (head, tail) = line.split_once(" 0x")?;
    let mut head = head.split_whitespace();
    head.next()?.trim_start_matches('#').parse::<u32>().ok()?;
    let (address, symbol) =
        tail.split_once(' ').map_or((tail, ""), |(address, symbol)| (address, symbol.trim()));
    let name = function_name(symbol);
    if !name.is_empty() {
        return Some(name);
    }
    let library = head.next().or_else(|| symbol.rsplit(['/', '(']).next()?.split('+').next());
    // Libraries are loaded at random pages, so the last three digits are the same in every run.
    let in_page = address.get(address.len().saturating_sub(3)..).unwrap_or_default();
    Some(format!("<{}+..{in_page}>", library.unwrap_or("unknown")))
}

/// A demangled name without its result type, template arguments and parameters.
fn function_name(symbol: &str) -> String {
    let mut name = String::new();
    let mut depth = 0_u32;
    for character in symbol.replace("(anonymous namespace)::", "").chars() {
        match character {
            '<' => depth += 1,
            '>' => depth = depth.saturating_sub(1),
            '(' | '+' | '/' if depth == 0 => break,
            _ if depth == 0 => name.push(character),
            _ => {}
        }
    }
    name.split_whitespace().next_back().unwrap_or_default().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_of_stack_give_the_same_frames() {
        let plain = "Stack dump without symbol names\n\
            0  libLLVM.so.22.1 0x00007f5b086b8786 llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) + 54\n\
            1  libLLVM.so.22.1 0x00007f5b086b94f4\n\
            2  libc.so.6       0x00007f5b0365a050\n\
            3  libMLIR.so.22.1 0x00007f5b129269f2 mlir::Operation::moveBefore(mlir::Operation*) + 82\n\
            4  libMLIR.so.22.1 0x00007f5b0f5c2266\n\
            5  mlir-opt-22     0x0000558752e499a9 void mlir::walk<mlir::Forward>(mlir::Operation*) + 169\n";
        let symbolised = "Stack dump:\n0.\tProgram arguments: mlir-opt\n\
            #0 0x00007f8e llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) (/lib/libLLVM.so.22.1+0x4eb8786)\n\
            #1 0x00007f8e (/lib/libLLVM.so.22.1+0x4eb94f4)\n\
            #2 0x00007f8e (/lib/libc.so.6+0x3c050)\n\
            #3 0x00007f8e mlir::Operation::moveBefore(mlir::Operation*) (/lib/libMLIR.so.22.1+0x61269f2)\n\
            #4 0x00007f8ec6dc2266 (/lib/libMLIR.so.22.1+0x2dc2266)\n\
            #5 0x000055cc void mlir::walk<mlir::Forward>(mlir::Operation*) (/bin/mlir-opt+0x6419a9)\n";
        for log in [plain, symbolised] {
            let crash = Crash::from_log("SIGSEGV".into(), log);
            assert_eq!(crash.stack, ["mlir::Operation::moveBefore", "<libMLIR.so.22.1+..266>", "mlir::walk"]);
            assert_eq!(crash.signature(), "SIGSEGV in mlir::Operation::moveBefore");
        }
    }

    #[test]
    fn a_handler_without_symbols_is_not_the_crash_site() {
        let stack = |libraries: &[&str]| {
            let frame = |(depth, library)| format!("{depth}  {library} 0x00007f5b086b8{depth:03}\n");
            let frames: String = libraries.iter().enumerate().map(frame).collect();
            Crash::from_log("SIGSEGV".into(), &format!("Stack dump without symbol names\n{frames}")).stack
        };
        let (own, libc) = ("opt", "libc.so.6");
        assert_eq!(stack(&[own, own, own, own, libc, own, own, own, own, libc, libc, own])[0], "<opt+..005>");
        assert_eq!(stack(&[own, own, own, own, libc, libc, own])[0], "<opt+..000>");
    }

    #[test]
    fn a_fault_in_a_library_is_its_callers() {
        let signature = |signal: &str, top: &str| {
            let stack = [top, "<libMLIR.so+..830>", "mlir::presburger::subtract", "mlir::affine::isMaximal"];
            Crash::new(signal.into(), None, stack.map(Into::into).into()).signature()
        };
        assert_eq!(signature("SIGSEGV", "mlir::presburger::setRow"), "a fault below mlir::affine::isMaximal");
        assert_eq!(signature("SIGABRT", "llvm::grow"), signature("SIGSEGV", "mlir::presburger::setRow"));
    }

    #[test]
    fn an_assertion_is_the_signature_wherever_the_build_lies() {
        let signature = |log| Crash::from_log("SIGABRT".into(), log).signature();
        let here = signature("mlir-opt: /a/Utils.cpp:12: void f(): Assertion `lb && \"no bound\"' failed.");
        assert_eq!(here, "Assertion `lb && \"no bound\"' failed.");
        assert_eq!(here, signature("opt: /b/Utils.cpp:99: void f(): Assertion `lb && \"no bound\"' failed."));
    }
}
