"""One module per command, or group of commands. `main` imports each only when it is run."""
