"""The only place that orders the stages: frontier, politeness, fetch, extract, store."""

from spa_crawler.engine.probe import Probe

__all__ = ["Probe"]
