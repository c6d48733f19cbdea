"""`make demo`: the real service beside the fake GitHub, with a made-up team's last weeks in it."""
