"""Proposing rules for a page, and explaining what rules make of one."""
