//! The readers, on histories written for the purpose.
