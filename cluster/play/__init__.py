"""A person against computer players, and the results. No terminal and no web page is here."""
