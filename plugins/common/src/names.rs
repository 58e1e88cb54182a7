//! Host, database and account names made from what users call their folders.
