use super::{Rule, code, gaps, intel, prose, structure};

/// Every static rule.
pub fn rules() -> impl Iterator<Item = &'static Rule> {
    [structure::RULES, gaps::RULES, intel::RULES, code::RULES].into_iter().flatten().copied().chain(prose::rules())
}
