"""What all else builds on: errors, files, options, specs, and compiling kernels."""
