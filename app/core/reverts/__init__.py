"""What a landing says and changes, and which kind of revert that makes it."""
