"""Whole games of EWN on an OpenCL device: the one place where any rules are written twice."""
