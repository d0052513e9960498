"""OpenCL: networks on a device for every game, and whole games for EWN."""
