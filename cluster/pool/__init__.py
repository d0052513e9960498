"""Handing out jobs to a share of the cluster, whose nodes come and go."""
