//! Case-insensitive lookup of an enum variant by name, shared by `Format` and `Naming`.

/// A name that matches no variant.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("expected one of {}, found {found:?}", known.join(", "))]
pub struct UnknownName {
    /// The first 40 characters of the given name.
    pub found: String,
    /// The valid names.
    pub known: Vec<&'static str>,
}

/// Returns the variant whose name equals `name`, ignoring ASCII case.
pub(crate) fn find_by_name<T: Copy>(
    variants: &[T],
    get_name: fn(T) -> &'static str,
    name: &str,
) -> Result<T, UnknownName> {
    let make_error = || UnknownName {
        found: format!("{name:.40}"),
        known: variants.iter().copied().map(get_name).collect(),
    };
    variants
        .iter()
        .copied()
        .find(|&variant| get_name(variant).eq_ignore_ascii_case(name))
        .ok_or_else(make_error)
}
