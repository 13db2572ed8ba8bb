"""Crawlee's PlaywrightCrawler, or its ParselCrawler for plain pages."""

import job
import uvloop
from crawlee import ConcurrencySettings
from crawlee.configuration import Configuration
from crawlee.storage_clients import MemoryStorageClient
from parsel import Selector


async def rendered(context):
    await context.page.wait_for_selector(job.READY, state="attached")
    await follow(context, Selector(await context.page.content()))


async def plain(context):
    await follow(context, context.selector)


async def follow(context, page):
    job.read(context.request.url, page)
    if urls := job.unseen_links(page):
        await context.add_requests(urls)


async def main():
    workers = job.options.concurrency
    settings = {
        "concurrency_settings": ConcurrencySettings(workers, workers, desired_concurrency=workers),
        "configuration": Configuration(log_level="ERROR"),
        "storage_client": MemoryStorageClient(),
        "use_session_pool": False,
        "retry_on_blocked": False,
    }
    if job.options.browser:
        from crawlee.crawlers import PlaywrightCrawler

        crawler = PlaywrightCrawler(
            request_handler=rendered,
            browser_launch_options=job.LAUNCH_OPTIONS,
            fingerprint_generator=None,
            goto_options={"wait_until": "domcontentloaded"},
            **settings,
        )
    else:
        from crawlee.crawlers import ParselCrawler

        crawler = ParselCrawler(request_handler=plain, **settings)
    await crawler.run([job.options.url])
    job.save()


uvloop.run(main())
