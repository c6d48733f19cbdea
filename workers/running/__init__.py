"""How a worker claims jobs, runs them and outlives those that go wrong."""
