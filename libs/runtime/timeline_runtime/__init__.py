"""What every service runs on: settings, authentication, HTTP, the broker and the writer."""
