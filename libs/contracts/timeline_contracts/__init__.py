"""What users touch: events, filters, the search language, subjects and limits. No I/O."""
