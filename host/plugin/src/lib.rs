//! The library that slurmctld loads.
