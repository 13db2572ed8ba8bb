"""Records and links, as pure functions of a Page."""

from spa_crawler.extract.closest import closest
from spa_crawler.extract.document import ContentParser, Document
from spa_crawler.extract.extractor import Extractor, PageReader
from spa_crawler.extract.faults import Unreadable
from spa_crawler.extract.files import file_path
from spa_crawler.extract.sitemaps import read_sitemap

__all__ = ["ContentParser", "Document", "Extractor", "PageReader", "Unreadable", "closest", "file_path", "read_sitemap"]
