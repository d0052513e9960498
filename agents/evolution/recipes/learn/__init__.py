"""The learn recipe: sparse networks that learn by self-play, and are averaged."""
