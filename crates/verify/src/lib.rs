//! Checks that one machine function refines another.
