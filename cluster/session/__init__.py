"""Starting or joining Ray, and reaching the machine that holds the runs.

Ray is slow to import and many commands never need it. So only `embedded`, `join`, `head_files`,
`node_labels` and `ray_internals` import it, and they are imported only once it is needed.
"""
