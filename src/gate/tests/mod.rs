//! The scripts, case by case, against a real Redis alone.

mod buying;
mod custody;
mod publishing;
mod rig;
