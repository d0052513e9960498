"""The cma recipe: CMA-ES, with a full covariance matrix or only its diagonal."""
