"""GitHub's API and payloads in, plain values out."""
