"""The files that `ludogen new` copies, with the user's name in place of Starter."""
