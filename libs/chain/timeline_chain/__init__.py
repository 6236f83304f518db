"""The log format: entries, the Merkle tree, signed checkpoints and the verifier. No I/O."""
