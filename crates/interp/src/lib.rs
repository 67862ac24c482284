//! An interpreter for generic machine IR.
