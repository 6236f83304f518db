"""All five services under load while things break, and a check that nothing was lost or repeated."""
