"""What GitHub says: installations, repositories, pull requests, and the picks that follow them."""
