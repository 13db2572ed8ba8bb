"""Crawl JavaScript-heavy sites from a YAML rule set."""
