"""crawl4ai, with one session for each worker so that its tabs are reused."""

import asyncio
import os

import job
import uvloop
from parsel import Selector

os.environ |= {"CRAWL4_AI_BASE_DIRECTORY": ".", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}  # Read on import.

from crawl4ai import AsyncWebCrawler, BrowserConfig, CacheMode, CrawlerRunConfig
from crawl4ai.browser_manager import BrowserManager

# It has no setting for the browser's path.
launch_options = BrowserManager._build_browser_args
BrowserManager._build_browser_args = lambda self: launch_options(self) | {"executable_path": job.options.browser}


async def wait_for_content(page, **_):
    # Its own wait_for needs the element to be visible, or else polls only ten times a second.
    await page.wait_for_selector(job.READY, state="attached")
    return page


async def work(crawler, queue, session):
    config = CrawlerRunConfig(
        session_id=session,
        cache_mode=CacheMode.DISABLED,
        wait_until="domcontentloaded",
        delay_before_return_html=0,
        prefetch=True,  # No Markdown and no cleaned HTML.
        verbose=False,
    )
    while True:
        url = await queue.get()
        result = await crawler.arun(url, config=config)
        if result.success:
            page = Selector(result.html)
            job.read(url, page)
            for link in job.unseen_links(page):
                queue.put_nowait(link)
        queue.task_done()


async def main():
    queue = asyncio.Queue()
    queue.put_nowait(job.options.url)
    browser = BrowserConfig(light_mode=True, extra_args=job.BROWSER_FLAGS, verbose=False)
    async with AsyncWebCrawler(config=browser) as crawler, asyncio.TaskGroup() as group:
        crawler.crawler_strategy.set_hook("after_goto", wait_for_content)
        workers = [group.create_task(work(crawler, queue, f"tab {n}")) for n in range(job.options.concurrency)]
        await queue.join()
        for worker in workers:
            worker.cancel()
    job.save()


uvloop.run(main())
