"""The selfplay recipe: searched games on every core, and deep networks that learn from them."""
