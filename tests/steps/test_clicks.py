import pytest

from tests.steps.test_rows import SCROLL, virtual_list

FOLLOW = {"click": ".card"}


@pytest.mark.parametrize(
    "handler",
    [
        "location.href = to",
        "open(to)",
        "fetch('/api').then(() => location.assign(to))",
        "history.pushState({}, '', to); document.body.innerHTML = '<h1>moved</h1>'",
        "document.body.innerHTML = '<h1>moved</h1>'; setTimeout(() => history.pushState({}, '', to), 300)",
    ],
)
def test_targets_are_found_but_not_requested(site, handler):
    cards = "".join(f"<div class=card onclick=\"go('/p/{n}')\">same</div>" for n in range(3))
    read = site.read(f"<h1>list</h1>{cards}<script>go = to => {{ {handler} }}</script>", follow=FOLLOW)
    assert (read.values, read.paths) == (["list"], ["/p/0", "/p/1", "/p/2"])
    assert not site.server.under("/p/")


def test_hash_routes(site):
    cards = "".join(f"<div class=card onclick=\"location.hash = '/p/{n}'\">{n}</div>" for n in range(2))
    assert site.read(f"<h1>list</h1>{cards}", follow=FOLLOW).paths == ["/#/p/0", "/#/p/1"]


def test_targets_in_a_virtual_list(site):
    markup = virtual_list(text="`<b class=card onclick='location.href = &quot;/p/${n}&quot;'>${n}</b>`", size=20)
    read = site.read(f"<h1>list</h1>{markup}", steps=SCROLL, follow=FOLLOW)
    assert read.paths == sorted(f"/p/{n}" for n in range(20))
