"""One decision at a time: each move's value, and spreading the thinking over cores."""
