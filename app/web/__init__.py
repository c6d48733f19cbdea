"""HTTP: webhooks, the API and the pages."""
