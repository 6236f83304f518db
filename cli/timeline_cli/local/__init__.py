"""The local stack: private servers and all services in one process."""
