release: upheld migrate
web: upheld serve --host 0.0.0.0
worker: upheld-worker
