pub(crate) struct Builtin;
impl Builtin {
    pub fn named(name: &str) -> Option<Self> {
        name.starts_with("printMemref").then_some(Self)
    }
}
