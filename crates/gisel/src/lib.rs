//! A simulator of LLVM GlobalISel's legalizer for AMDGPU.
