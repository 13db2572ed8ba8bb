import pytest

from spa_crawler.errors import FetchError
from tests.steps.test_rows import NEXT, SCROLL, virtual_list

IN_PAGE = {"v": {"css": ".detail", "from": "page"}}


def rows_that(show):
    """Three equal rows, whose button fetches and then runs `show` with the row and its number."""
    row = "<li><b>same</b><button>open</button></li>"
    return f"""<ul>{row * 3}</ul><aside></aside><script>const detail = n => `<p class=detail>${{n}}</p>`;
        onclick = async ({{target}}) => {{ if (target.localName != 'button') return;
            const row = target.parentNode, n = [...document.querySelectorAll('li')].indexOf(row);
            await fetch('/api'); {show} }}</script>"""


@pytest.mark.parametrize(
    "show",
    [
        "row.insertAdjacentHTML('beforeend', detail(n))",
        "document.querySelector('.detail')?.remove(); row.insertAdjacentHTML('beforeend', detail(n))",
        """row.parentNode.innerHTML = [0, 1, 2].map(i =>
            `<li><b>same</b><button>open</button>${i == n ? detail(n) : ''}</li>`).join('')""",
    ],
    ids=["stay-open", "one-at-a-time", "redrawn"],
)
def test_details_in_the_row(site, show):
    read = site.read(rows_that(show), each="li", open="button", fields={"v": ".detail"})
    assert (read.values, read.page.warnings) == (["0", "1", "2"], ())


@pytest.mark.parametrize(
    "show",
    [
        "document.querySelector('aside').innerHTML = detail(n)",
        "row.insertAdjacentHTML('afterend', detail(n))",
        """const box = document.body.appendChild(document.createElement('dialog')); box.innerHTML = detail(n);
            box.showModal(); box.onclose = () => box.remove()""",
        """const list = row.parentNode; history.pushState(0, '', '/item'); list.remove();
            const aside = document.querySelector('aside'); aside.innerHTML = detail(n);
            onpopstate = () => { aside.innerHTML = ''; aside.before(list) }""",
    ],
    ids=["panel", "siblings", "modal", "another-view"],
)
def test_details_elsewhere_in_the_page(site, show):
    read = site.read(rows_that(show), each="li", open="button", fields=IN_PAGE)
    assert (read.values, read.page.warnings) == (["0", "1", "2"], ())


def test_a_row_that_is_open_already_is_not_closed(site):
    markup = """<details open ontoggle="this.lastChild.textContent = this.open"><summary>a</summary><p>true</details>
        <details ontoggle="this.lastChild.textContent = this.open"><summary>b</summary><p>false</details>"""
    assert site.read(markup, each="details", open=True, fields={"v": "p"}).values == ["true", "true"]


@pytest.mark.parametrize("key", [{}, {"key": "name"}])
def test_rows_of_a_virtual_list(site, key):
    text = "`<b onclick='chosen = ${n}; box.onscroll()'>row ${n}</b>${n === window.chosen ? `<i>${n}</i>` : ''}`"
    read = site.read(
        virtual_list(text=text, size=20), each=".row", open="b", steps=SCROLL, fields={"name": "b", "v": "i"}, **key
    )
    assert (read.values, read.page.warnings) == ([str(n) for n in range(20)], ())


def test_rows_of_every_page(site):
    markup = """<ul id=list></ul><button id=next>next</button><script>let at = 0; (next.onclick = () => {
        list.innerHTML = [at++, at++].map(n => `<li onclick="this.innerHTML += '<i>${n}</i>'">row ${n}`).join('');
        next.hidden = at > 3 })()</script>"""
    assert site.read(markup, each="li", open=True, steps=NEXT, fields={"v": "i"}).values == [*"0123"]


def test_an_opener_that_no_row_has(site):
    with pytest.raises(FetchError, match="matches nothing inside any row"):
        site.read("<li>a", each="li", open=".typo")
