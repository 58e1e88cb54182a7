//! A framework definition, as `framework get` returns it.
