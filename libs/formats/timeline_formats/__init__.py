"""Records of other systems' logs, mapped to audit events. No I/O."""
