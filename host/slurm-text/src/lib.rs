//! What Slurm's commands read and print.
