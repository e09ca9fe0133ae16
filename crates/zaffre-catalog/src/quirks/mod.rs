//! How particular ARM types behave, beyond what their definitions say.
//!
//! Each topic is one file in `quirks/` and one module here. A file is parsed when it is first used.

mod bodies;
mod errors;
mod existence;
mod immutable;
mod import;
mod lanes;
mod lists;
mod mechanisms;
mod outputs;
mod providers;
mod readiness;
mod removal;
mod states;
mod table;
mod updates;

pub use bodies::{Autoscaler, BodyQuirks, FieldTrait, Respelling, body_quirks, is_ordered_list};
pub use errors::error_pace;
pub use existence::{is_forbidden_when_absent, is_setting};
pub use immutable::{is_immutable, is_replaced, is_replaced_for};
pub use import::{extensions_on, is_built_in, is_default_setting, is_sought};
pub use lanes::{has_lane, shares_parent_lane, waits_for_parent};
pub use lists::{Shown, children_in_body, shown};
pub use mechanisms::{Mechanisms, ShownIn, SoftDelete, mechanisms};
pub use outputs::{Origin, OutputSource, Selector, output_source};
pub use providers::{answers_as_it_reads, creates_conditionally};
pub use readiness::{Readiness, readiness};
pub use removal::{ByProduct, by_product, is_made_with_parent, is_replaceable, leaves_disks, left_behind};
pub use states::{Phase, State, has_failed, phase_of_word, state};
pub use table::Pattern;
pub(crate) use table::parse;
pub use updates::{
    Elsewhere, Growth, UpdateRules, Way, is_secret_reference, item_keys, keys_excluded_by, update_rules,
};
