"""Tables, transactions and the work queue. What differs between SQLite and PostgreSQL stays here."""
