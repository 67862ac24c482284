//! A target-independent simulation of GlobalISel's legalizer.
