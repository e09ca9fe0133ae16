//! How particular ARM types behave, beyond what their definitions say.
//!
//! Each topic is one file in `quirks/` and one module here. A file is parsed when it is first used.

mod bodies;
mod errors;
mod immutable;
mod import;
mod lanes;
mod lists;
mod mechanisms;
mod outputs;
mod providers;
mod removal;
mod states;
mod table;

pub use bodies::{Autoscaler, BodyQuirks, FieldTrait, Respelling, body_quirks, is_ordered_list};
pub use errors::error_pace;
pub use immutable::is_immutable;
pub use import::{extensions_on, is_built_in, is_sought};
pub use lanes::{has_lane, shares_parent_lane, waits_for_parent};
pub use lists::{Shown, children_in_body, shown};
pub use mechanisms::{Mechanisms, Readiness, SoftDelete, mechanisms};
pub use outputs::{Origin, OutputSource, Selector, output_source};
pub use providers::{answers_as_it_reads, creates_conditionally};
pub use removal::{ByProduct, by_product, is_made_with_parent, is_replaceable, leaves_disks, left_behind};
pub use states::{busy_state, has_failed, is_halted};
