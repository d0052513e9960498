"""The process that sees a run through: the command itself, or one that it leaves behind."""
