"""Reading audit events: lists, searches, correlations and the feed."""
