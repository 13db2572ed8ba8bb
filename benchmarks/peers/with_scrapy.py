"""Scrapy, with scrapy-playwright for rendered pages."""

import job
import scrapy
from scrapy.crawler import AsyncCrawlerProcess

settings = {
    "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
    "CONCURRENT_REQUESTS": job.options.concurrency,
    "CONCURRENT_REQUESTS_PER_DOMAIN": job.options.concurrency,
    "COOKIES_ENABLED": False,
    "DOWNLOAD_DELAY": 0,
    "LOG_LEVEL": "ERROR",
    "TELNETCONSOLE_ENABLED": False,
}
meta = {}
if job.options.browser:
    from scrapy_playwright.page import PageMethod

    settings |= {
        "DOWNLOAD_HANDLERS": {"http": "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"},
        "PLAYWRIGHT_LAUNCH_OPTIONS": job.LAUNCH_OPTIONS,
        "PLAYWRIGHT_PROCESS_REQUEST_HEADERS": None,
    }
    meta = {
        "playwright": True,
        "playwright_page_goto_kwargs": {"wait_until": "domcontentloaded"},
        "playwright_page_methods": [PageMethod("wait_for_selector", job.READY, state="attached")],
    }


class Shop(scrapy.Spider):
    name = "shop"

    async def start(self):
        yield scrapy.Request(job.options.url, meta=meta)

    def parse(self, response):
        job.read(response.url, response.selector)
        for url in job.unseen_links(response.selector):
            yield scrapy.Request(url, meta=meta)


process = AsyncCrawlerProcess(settings)
process.crawl(Shop)
process.start()
job.save()
