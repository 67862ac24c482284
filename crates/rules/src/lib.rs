//! The language of legalization rules and expansion templates.
//!
//! A [`Loader`] reads rule files and flattens them into the [`Table`] of one subtarget. The table
//! answers a [`Query`] with the first rule that matches, and expands a [`Template`] into a
//! [`Host`]. How an action is carried out is no concern of this crate.
//!
//! `syntax` parses text into declarations and the trees of `expr`, `load` binds and checks their names,
//! and `eval` runs them.
//!
//! ```
//! use gisel_mir::{Type, op};
//! use gisel_rules::{Action, Loader, Query};
//!
//! let rules = "rules G_ADD {\n  legalFor(s32)\n  minScalar(0, s32)\n}";
//! let table = Loader::new(&[("tiny.rules", rules)], "tiny.rules").load()?;
//! let answer = table.answer(&Query::new(op::G_ADD, &[Type::S8]));
//! assert_eq!((answer.action, answer.new_type), (Action::WidenScalar, Type::S32));
//! # Ok::<(), gisel_mir::Diagnostic>(())
//! ```

mod allow;
mod branch;
mod builder;
mod convention;
mod edit;
mod errors;
mod eval;
mod expr;
mod files;
mod inspect;
mod intrinsic;
pub mod limits;
mod load;
pub mod outline;
mod parameter;
mod parts;
mod places;
mod query;
mod rule;
mod source;
mod stray;
mod survey;
mod syntax;
mod table;
pub mod view;

pub use allow::{Allow, Lint};
pub use branch::{Branch, BranchKind, Remark};
pub use builder::{Condition, Mutation, Rules, Types};
pub use convention::{CallingConvention, MachineLine, RegisterLists};
pub use edit::Edit;
pub use eval::{Expanded, Host, Template};
pub use files::{RuleFiles, reachable_files, without_dots};
pub use intrinsic::IntrinsicCall;
pub use load::{Feature, Loader, NameKind, Processor, time_reading_rules};
pub use parameter::{Parameter, ParameterKind, ParameterValue};
pub use places::{Place, Places};
pub use query::{Action, Answer, MemDesc, Query, RuleId};
pub use rule::Rule;
pub use source::{Origin, unknown_name};
pub use survey::Survey;
pub use table::{Table, Trial};

type Result<T> = std::result::Result<T, gisel_mir::Diagnostic>;
