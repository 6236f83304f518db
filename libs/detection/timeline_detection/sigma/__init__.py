"""Rules written in Sigma: `documents` reads their YAML, and `compiler` turns one into predicates."""
