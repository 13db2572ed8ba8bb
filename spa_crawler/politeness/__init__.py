"""robots.txt and pacing."""
