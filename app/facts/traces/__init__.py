"""OpenTelemetry spans, and the runs that follow from them."""
