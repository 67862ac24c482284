//! Searches for other ways to legalize a query.
//!
//! A [`Candidate`] overrides the answers to one to three queries. It is written out as an overlay and
//! loaded like any other, so the text that the user gets is the very text that was tried.
//!
//! ```
//! use gisel::workbench::suggest::Search;
//! use gisel::{Query, Simulator, Type, op};
//!
//! let simulator = Simulator::amdgpu("gfx900");
//! let query = Query::new(op::G_XOR, &[Type::vector(4, Type::S8)]);
//! let found = Search::default().rank(&simulator, query, &|_, _| {})?;
//! assert!(found.winner().is_some());
//! # Ok::<(), gisel::Diagnostic>(())
//! ```

mod answers;
mod corpus;
mod overlay;
mod ranking;
mod search;

pub use corpus::{Demand, Effect};
pub use overlay::Override;
pub use ranking::{Ranking, Search};
pub use search::{Candidate, Rejection};
