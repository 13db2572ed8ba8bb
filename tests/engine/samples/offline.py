"""The site behind the saved state, answered from memory."""

from spa_crawler import Page


class Offline:
    def wrap(self, fetcher):
        return self

    async def fetch(self, request):
        links = "".join(f"<a href=/item/{number}>x</a>" for number in range(3))
        return Page(request.url, f"<h1>Item {request.url[-1]}</h1>{links}".encode())

    async def aclose(self):
        pass
