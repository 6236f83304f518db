"""`make bench`: each figure is a ratio between two things measured in the same run, on the same servers."""
