//! AMDGPU rule tables, recipes and instruction semantics for gisel.
