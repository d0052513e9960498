"""Integer networks, and the back ends that evaluate them."""
