//! A throw-away home and the GitHub simulator.
