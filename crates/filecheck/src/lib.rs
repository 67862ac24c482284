//! FileCheck directives and RUN lines, in process.
