"""Models, and the wires to them. Only `client` and what it imports open a connection."""
