"""Describing a crawl to people: shared wording, and the HTML report."""
