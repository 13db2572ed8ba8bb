import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from spa_crawler import load
from spa_crawler.authoring.writing import comment, flow
from spa_crawler.errors import CrawlerError
from tests.authoring.proposing import MENU, proposed_records


def serve_shop(server):
    for page in range(3):
        cards = "".join(
            f"""<div class='sc-fzoLsD flex p-4 Card_box__a8Kd2'><a href='/tea/{n}'><h3>Tea {n}</h3></a>
            <p class='text-sm tea-price'>€{n}.50</p>{"<i class=tag>new</i>" * (n % 3)}<button>Buy</button></div>"""
            for n in range(4 * page, 4 * page + 4)
        )
        more = f"<a href='/list/{page + 1}'>Next ›</a>" * (page < 2)
        server.html(f"/list/{page}" if page else "/", f"{MENU}<main>{cards}</main><a href='/'>1</a>{more}")
    for n in range(12):
        facts = f"<dl><dt>Origin<dd>Garden {n}<dt>Picked<dd>2024-05-{n + 10}</dl>"
        server.html(f"/tea/{n}", f"{MENU}<main><h1>Tea {n}</h1>{facts}<p>Free delivery</p></main>")


def test_rows_pages_and_details_are_proposed_with_stable_selectors(cli, server):
    serve_shop(server)
    proposal = cli("init", server.url, "--set", "fetch=http", "--set", "rate=none").stdout
    (cli.folder / "site.yaml").write_text(proposal, "utf-8")
    assert not [name for name in ("fzoLsD", "a8Kd2", "text-sm", "p-4", "nth") if name in proposal]
    assert cli("crawl", "site.yaml", "-o", "out.jsonl").returncode == 0
    records = {(record.pop("_rule"), record["title"]): record for record in cli.records()}
    assert len(records) == 24 and not server.under("/about")
    assert (
        records["item", "Tea 11"].items() >= {"price": 11.5, "tags": ["new"] * 2, "url": f"{server.url}/tea/11"}.items()
    )
    assert records["detail", "Tea 11"].keys() == {"title", "origin", "picked", "_url"}


async def test_a_table_is_named_by_its_headings(server):
    lines = "".join(f"<tr><td>Town {n}<td>{n},000<td>0{n}100<td>{n + 1} March 2020" for n in range(1, 6))
    server.html("/", f"<table><tr><th>Town<th>Head count<th>Area<th>Founded{lines}</table>")
    first, *others = await proposed_records(server)
    assert (first, len(others)) == ({"town": "Town 1", "head_count": 1000, "area": "01100", "founded": "2020-03-02"}, 4)


async def test_examples_pick_the_fields_on_the_list_and_behind_it(server):
    serve_shop(server)
    records = await proposed_records(server, cost="2.5", garden="garden 1")
    assert len(records) == 24 and {"cost": 11.5} in records and {"garden": "Garden 11"} in records
    with pytest.raises(CrawlerError, match='Closest: "Tea 1"'):
        await proposed_records(server, name="Teaa 1")


async def test_an_article_gives_its_text(server):
    server.html("/", f"{MENU}<article><h1>Brewing</h1>{'<p>Warm the pot before all else.</p>' * 20}</article>")
    [record] = await proposed_records(server)
    assert record["title"] == "Brewing" and record["content"].startswith("# Brewing")


@pytest.mark.parametrize("trigger", ["more.onclick = add", "more.remove(); onscroll = add"])
async def test_a_list_that_grows_gets_its_step(server, trigger):
    script = """let n = 0;
        function add() { for (let i = 0; i < 5 && n < 20; i++, n++)
            list.innerHTML += `<li style="height: 300px"><b>Leaf ${n}</b> <i>${n * 7} g</i>` }
        add();"""
    server.html("/", f"<ul id=list></ul><button id=more>Load more</button><script>{script}{trigger}</script>")
    assert len(await proposed_records(server, fetch="browser")) == 20


def test_a_project_is_not_written_over(cli, server):
    (cli.folder / "site.yaml").write_text("mine")
    run = cli("init", server.url, "--project", ".")
    assert (run.returncode, (cli.folder / "site.yaml").read_text(), server.seen) == (2, "mine", [])


@given(st.text(st.sampled_from("ab1 #:'\"${}[],*&!\n\u2028é-") | st.characters(codec="utf-8"), min_size=1))
def test_any_text_stays_text_in_yaml(text):
    assert yaml.safe_load(f"key: [{flow(text)}]  {comment(text)}") == {"key": [text.replace("${", "$${")]}


def test_settings_are_kept_as_typed(cli, server, monkeypatch):
    serve_shop(server)
    monkeypatch.setenv("KEY", "sesame-open")
    proposal = cli("init", server.url, "--set", "fetch=http", "--set", "headers.X-Key=${KEY}").stdout
    (cli.folder / "site.yaml").write_text(proposal, "utf-8")
    assert "sesame" not in proposal and "sesame-open" in load(cli.folder / "site.yaml").secrets


async def test_page_numbers_in_the_path_and_cells_that_are_sometimes_empty(server):
    numbers = "".join(f"<a href='/shelf/{page}'>{page}</a>" for page in (1, 2))
    for page in (1, 2):
        rows = "".join(
            f"<li class=tea><h3>Tea {page}{n}</h3><span class=origin>{f'Garden {n}' if n else ''}</span>"
            for n in range(4)
        )
        server.html(f"/shelf/{page}", f"<ul>{rows}</ul><div>{numbers}</div><a href=/about>More info</a>")
    records = await proposed_records(server, path="/shelf/1")
    assert len(records) == 8 and {"title": "Tea 23", "origin": "Garden 3"} in records


def serve_products(server):
    server.html("/", "<ul>" + "".join(f"<li><a href=/pot/{n}>Pot {n}</a>" for n in range(10)))
    for n in range(10):
        facts = [f"<tr><td>Glaze<td>Glaze no. {n}", f"<tr><td>Maker<td>Kiln {n}", "<tr><td>Care<td>Rinse"]
        tiles = "".join(
            f"<div class=tile><img src=/{k}.png><a href=/pot/{k}>Pot {k}</a></div>" for k in range(n % 5, n % 5 + 4)
        )
        table = "".join(facts[:: 1 if n % 2 else -1])
        server.html(
            f"/pot/{n}", f"<nav><a href=/>Home</a></nav><h1>Pot {n}</h1><b>£{n}9.50</b><table>{table}</table>{tiles}"
        )


async def test_a_product_page_gives_a_rule_for_its_kind(server):
    serve_products(server)
    records = await proposed_records(server, path="/pot/2")
    assert len(records) == 10
    assert {"title": "Pot 7", "price": 79.5, "glaze": "Glaze no. 7", "maker": "Kiln 7"} in records


@pytest.mark.parametrize("more", [{}, {"name": "Pot 9"}])
async def test_an_example_from_a_late_detail_page_gives_one_record_a_page(server, more):
    serve_products(server)
    records = await proposed_records(server, maker="Kiln 9", **more)
    assert len(records) == 10 and {"maker": "Kiln 9"} | more in records


async def test_a_next_button_under_a_hash_route(server):
    script = """let n = 0;
        const draw = () => list.innerHTML = [0, 1, 2].map(i => `<li class=leaf><b>Leaf ${n * 3 + i}</b>`).join('');
        next.onclick = () => { next.disabled = ++n == 2; draw() }; draw()"""
    server.html("/", f"<ul id=list></ul><button id=next aria-label='Next page'></button><script>{script}</script>")
    assert len(await proposed_records(server, fetch="browser", path="/#/leaves")) == 9


async def test_a_virtual_list_is_scrolled(server):
    script = """const draw = () => { const first = Math.floor(box.scrollTop / 40);
        list.innerHTML = Array.from({length: Math.min(12, 50 - first)}, (_, i) => first + i).map(n =>
            `<div class=leaf style="position: absolute; top: ${n * 40}px; height: 40px">Leaf ${n}</div>`).join('') };
        box.onscroll = draw; draw()"""
    box = "<div id=box style='height: 400px; overflow: auto'><div id=list style='position: relative; height: 2000px'>"
    server.html("/", f"{box}</div></div><script>{script}</script>")
    assert len(await proposed_records(server, fetch="browser")) == 50
