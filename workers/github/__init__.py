"""The jobs that follow GitHub: webhooks, installations, syncs and proofs."""
