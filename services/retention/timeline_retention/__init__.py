"""The retention service: it purges and erases, keeps the tables in shape, and verifies on a schedule."""
