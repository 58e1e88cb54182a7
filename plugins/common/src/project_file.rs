//! The project file, `.berth.yaml`.
