"""Ways in which component kits and site generators build the same few things."""

import pytest

from spa_crawler.authoring.hooks import select
from spa_crawler.authoring.pagers import find_paging
from spa_crawler.extract import Document
from spa_crawler.model import Page
from tests.authoring.proposing import MENU, proposed_records

TEAS = [("Assam", "India", 3), ("Keemun", "China", 5), ("Sencha", "Japan", 2), ("Uva", "Sri Lanka", 4)]
RECORDS = [{"tea": tea, "origin": origin, "minutes": minutes} for tea, origin, minutes in TEAS]
HEAD = "<tr><th>Tea <i>▲</i><th>Origin<th>Minutes"
LINES = "".join(f"<tr><td>{tea}<td>{origin}<td>{minutes}" for tea, origin, minutes in TEAS)
TABLE = f"<table><thead>{HEAD}</thead><tbody>{LINES}</table>"
PROSE = "<p>Warm the pot before all else, then let the leaves unfold for as long as the packet asks you to.</p>" * 3


def boxes(head, heading, row, cell):
    def line(outer, inner, values):
        return f"<div {outer}>{''.join(f'<div {inner}>{value}</div>' for value in values)}</div>"

    return line(head, heading, ("Tea", "Origin", "Minutes")) + "".join(line(row, cell, tea) for tea in TEAS)


TABLES = {
    "in a wrapper named like furniture": f"<div class=no-footer role=complementary><form>{TABLE}</form></div>",
    "headings in a table of their own": f"<div><table>{HEAD}</table></div><div><table>{LINES}</table></div>",
    "a hidden row to measure by": TABLE.replace("<tbody>", "<tbody><tr aria-hidden=true><th>x<th>x<th>x"),
    "headings in two lines": TABLE.replace(HEAD, "<tr><th rowspan=2>Tea<th colspan=2>All<tr><th>Origin<th>Minutes"),
    "a row that spans the columns": TABLE.replace("<tbody>", "<tbody><tr><td colspan=3>Loose leaf"),
    "a heading over a group of rows": TABLE.replace("<tbody>", "<tbody><tr><th colspan=3>Loose leaf"),
    "buttons in every row": TABLE.replace("<tr><th>", "<tr><th>Do<th>").replace("<tr><td>", "<tr><td><a>Edit</a><td>"),
    "roles": boxes("role=row", "role=columnheader", "role=row", "role=gridcell"),
    "plain boxes": boxes("class='line head'", "", "class=line", ""),
}


@pytest.mark.parametrize("kind", TABLES)
async def test_tables(server, kind):
    server.html("/", MENU + TABLES[kind])
    assert await proposed_records(server) == RECORDS


async def test_a_headed_column_is_kept_though_it_never_differs(server):
    server.html("/", TABLE.replace("<tr><th>", "<tr><th>Stock<th>").replace("<tr><td>", "<tr><td>plenty<td>"))
    assert await proposed_records(server) == [{"stock": "plenty"} | record for record in RECORDS]


async def test_a_detail_pages_table_is_named_by_its_headings(server):
    server.html("/", "<ul>" + "".join(f"<li><a href=/tea/{tea}>{tea}</a>" for tea, _, _ in TEAS))
    for tea in TEAS:
        server.html(f"/tea/{tea[0]}", TABLE.replace(LINES, "<tr><td>{}<td>{}<td>{}".format(*tea)))
    assert [record for record in await proposed_records(server) if "url" not in record] == RECORDS


async def test_rows_in_different_states_are_one_list(server):
    states = ["class=done><input type=checkbox checked", "><input type=checkbox"] * 2
    server.html("/", "<ul>" + "".join(f"<li {state}><b>Job {n}</b>" for n, state in enumerate(states)))
    records = await proposed_records(server)
    assert {record["title"]: record["checked"] for record in records} == {f"Job {n}": n % 2 == 0 for n in range(4)}


async def test_utility_classes_keep_values_apart_when_one_is_absent(server):
    cards = (
        f"""<div class='p-4 flex'>{f"<div class='text-xs'>Lot: {n}</div>" * (n % 2)}<div class=font-bold>{tea}</div>
        <div class=text-sm>v1.{n}.0</div><div class=mt-2><s>€9{n}</s> €{minutes}</div></div>"""
        for n, (tea, _, minutes) in enumerate(TEAS)
    )
    server.html("/", f"<div>{''.join(cards)}</div>")
    records = await proposed_records(server)
    assert {"lot": 1, "title": "Keemun", "version": "v1.1.0", "old_price": 91, "price": 5} in records
    assert {"lot": None, "title": "Assam", "version": "v1.0.0", "old_price": 90, "price": 3} in records


async def test_a_list_in_a_row_stays_text_since_a_later_item_may_be_no_number(server):
    def rows(*codes):
        return "".join(f"<li><h3>Call {n}</h3>{f'<i>{code}</i>' * (n + 1)}" for n, code in enumerate(codes))

    server.html("/", f"<ul>{rows(200, 404, 500)}</ul><a href=/2>Next</a>")
    server.html("/2", f"<ul>{rows('other')}</ul>")
    assert {"title": "Call 0", "numbers": ["other"]} in await proposed_records(server)


async def test_a_groups_header_is_no_line_of_headings(server):
    rows = "".join(
        f"<li><i>\ue876</i><h4>{tea}</h4><span class=row--wait---a1B2c>{minutes} min</span>" for tea, _, minutes in TEAS
    )
    server.html("/", f"<div class=header><h3>Shelf</h3><b>Top</b><b>14 min</b></div><ul>{rows}</ul>")
    assert (await proposed_records(server))[0] == {"title": "Assam", "wait": 3}


async def test_a_feed_keeps_paragraphs_together_and_a_pinned_post_comes_once(server):
    def post(n, title="<h2><a href=/post/{0}>Post {0}</a></h2>"):
        return f"<article>{title.format(n)}<div><p>No. {n}.</p>{PROSE}</div></article>"

    server.html("/", "".join(map(post, range(8))) + "<a href=/index-2.html>« Older posts</a>")
    server.html("/index-2.html", "".join(map(post, (0, 8, 9))))
    for n in range(10):
        server.html(f"/post/{n}", post(n, "<h1>Post {0}</h1>"))
    records = await proposed_records(server)
    assert sorted(record["title"] for record in records) == sorted([f"Post {n}" for n in range(10)] * 2)
    assert all(record["content"].count("Warm") == 3 for record in records)


async def test_the_first_page_is_not_read_again_under_its_number(server):
    numbers = "<a href=/page/1>1</a> <a href=/page/2>2</a>"
    for path, first in (("/", 0), ("/page/1", 0), ("/page/2", 3)):
        server.html(path, f"<ul>{''.join(f'<li><b>Leaf {first + n}</b>' for n in range(3))}</ul><div>{numbers}</div>")
    assert len(await proposed_records(server)) == 6


@pytest.mark.parametrize("front", ["<ol>{}</ol>", "<p>Welcome.</p>"])
async def test_a_manual_is_read_from_its_front_page_with_each_pages_own_title(server, front):
    links = "".join(f"<li><a href=/{tea}>{tea}</a>" for tea, _, _ in TEAS)
    server.html("/", f"<nav><ul>{links}</ul></nav><main><h1>Teas</h1>{front.format(links)}</main>")
    for tea, _, _ in TEAS:
        chapters = "".join(f"<section id={tea}-{part}><h3>{part}</h3>{PROSE}</section>" for part in "abc")
        server.html(f"/{tea}", f"<nav><ul>{links}</ul></nav><main><h1>Teas</h1><h2>{tea}</h2>{chapters}</main>")
    assert {record["title"] for record in await proposed_records(server)} == {"Teas", *(tea for tea, _, _ in TEAS)}


@pytest.mark.parametrize(
    "pager",
    [
        "<ul class=pagination><li>1<li>2<li title='Next Page' data-it><button></button></ul>",
        "<div><button>1</button><button>2</button><button data-it>›</button><button>»</button></div>",
        "<div class=pager><button><i class=chevron-left></i></button><button data-it><i class=chevron-right></i></div>",
        "<div class=pages><div>1</div><div>2</div><div data-it><svg></svg></div></div>",
        "<div class=pages><button class=active>1</button><button data-it>2</button></div>",
    ],
)
def test_the_control_that_leads_on(pager):
    document = Document(Page("http://localhost/", f"<button><i class=arrow-right></i></button>{pager}".encode()))
    button = find_paging(document, []).buttons[0]
    assert select(button, document.root) == select("[data-it]", document.root) != []


async def test_nameless_rows_that_lead_on_by_a_click_are_named_from_the_pages_json(server):
    server.json("/teas", [{"teaName": tea, "garden": {"name": origin}} for tea, origin, _ in TEAS])
    script = """fetch('/teas').then(reply => reply.json()).then(teas => list.innerHTML = teas.map(tea =>
        `<div style="cursor: pointer" onclick="location = '/tea/${tea.teaName}'">
        <div>${tea.teaName}</div><span>${tea.garden.name}</span></div>`).join(''))"""
    server.html("/", f"<div id=list></div><script>{script}</script>")
    for tea, _, minutes in TEAS:
        server.html(f"/tea/{tea}", f"<h1>{tea}</h1><div><span>Minutes:</span><span>{minutes}</span></div>")
    records = await proposed_records(server, fetch="browser")
    assert len(records) == 8 and {"tea_name": "Uva", "garden": "Sri Lanka"} in records
    assert {"title": "Uva", "minutes": 4} in records


async def test_rows_that_unfold_are_opened(server):
    rows = "".join(
        f"""<li><button aria-expanded=false onclick="this.ariaExpanded = true;
        this.insertAdjacentHTML('afterend', '<p class=origin>{origin}</p>')">{tea}</button>"""
        for tea, origin, _ in TEAS
    )
    server.html("/", f"<ul>{rows}</ul>")
    assert await proposed_records(server, fetch="browser") == [{"title": one, "origin": its} for one, its, _ in TEAS]


async def test_a_wide_grid_gives_the_columns_between_its_ends(server):
    script = """const draw = () => [...box.children].forEach((row, n) => {
        const first = Math.floor(box.scrollLeft / 200);
        row.innerHTML = [...'abcdef'].map((name, at) => `<div role=gridcell data-field=${name}
            style="position: absolute; left: ${at * 200}px">${name}${n}</div>`).slice(first, first + 3).join('') });
        box.onscroll = draw; draw()"""
    rows = "<div role=row style='position: relative; width: 1200px; height: 30px'></div>" * 3
    server.html("/", f"<div id=box style='width: 500px; overflow: auto'>{rows}</div><script>{script}</script>")
    assert await proposed_records(server, fetch="browser") == [{key: f"{key}{n}" for key in "abcdef"} for n in range(3)]


def entry(n):
    return f"""<article><h2><a href=/post-{n}>Post {n}</a></h2><span class=price>€{n}</span>
        <a class=url href=/by/{n % 3}><span class=authorName_yefp>Author {n % 3}</span></a></article>"""


@pytest.mark.parametrize("sign", ["⟩", "⟿"])
async def test_a_blog_with_a_featured_post_and_a_second_page_that_redirects(server, sign):
    def listed(*numbers):
        return f"<ol id=posts>{''.join(f'<li>{entry(n)}' for n in numbers)}</ol>"

    server.html("/", f"<aside id=featured>{entry(0)}</aside>{listed(1, 2, 3, 4)}<nav><a href=/page/2>{sign}</a></nav>")
    server.redirect("/page/2", "/page/2/")
    server.html("/page/2/", listed(5, 6))
    for n in range(7):
        server.html(f"/post-{n}", f"<h1>Post {n}</h1>")
    records = await proposed_records(server)
    assert sorted(record["title"] for record in records) == sorted([f"Post {n}" for n in range(7)] * 2)
    assert [record["author_name"] for record in records if record.get("price") == 0] == ["Author 0"]


@pytest.mark.parametrize(
    "icon", ["<img src=/{0}.svg alt={0}>", "<span><svg aria-label={0}></svg></span>", "<i class=fa-{1}></i>"]
)
async def test_a_column_of_ticks_is_a_boolean(server, icon):
    lines = "".join(
        f"<tr><td>{tea}<td>{icon.format(minutes > 3, 'check' if minutes > 3 else 'times')}" for tea, _, minutes in TEAS
    )
    server.html("/", f"<table><thead><tr><th>Tea<th>Strong</thead><tbody>{lines}</table>")
    assert await proposed_records(server) == [{"tea": tea, "strong": minutes > 3} for tea, _, minutes in TEAS]


async def test_a_list_in_a_sidebar_and_pairs_in_a_form(server):
    rows = "".join(f"<li><a href=/mail/{n}><b>Note {n}</b><i>to{n}@shop.example</i><u>{n} kB</u></a>" for n in range(9))
    server.html("/", f"<div class=sidebar><ul>{rows}</ul></div><main><h2>Welcome</h2><p>Choose a message.</p></main>")
    for n in range(9):
        form = f"<form><table><tr><th>Folder<td>Box {n}<th>Priority<td>{n}</table></form>"
        server.html(f"/mail/{n}", f"{form}{PROSE[:110]}")
    records = await proposed_records(server)
    assert len(records) == 18 and {"folder": "Box 4", "priority": 4} in records
