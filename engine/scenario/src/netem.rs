//! The words of tc-netem.
