//! Stress modules for the barrier analysis.
