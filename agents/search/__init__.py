"""One alpha-beta search with chance nodes, for every game and every kind of leaf."""
