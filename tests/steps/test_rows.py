import pytest

from spa_crawler import limits
from spa_crawler.errors import Fault, FetchError

SCROLL = [{"scroll": "end"}]
NEXT = [{"click": {"css": "#next", "repeat": 20}}]

REDRAW = "all.innerHTML = shown.map(n => `<div class=row style='${place(n)}'>${text(n)}</div>`).join('')"
POOL = """shown.forEach((n, index) => {
    while (all.children.length < shown.length) all.insertAdjacentHTML('beforeend', '<div class=row></div>');
    const row = all.children[%s]; row.style = place(n); row.innerHTML = text(n) })"""
BY_INDEX, IN_A_RING = POOL % "index", POOL % "n % shown.length"


def virtual_list(draw=REDRAW, text="`row ${n}`", size=40):
    return f"""<div id=box style="height:300px;overflow:auto"><div id=all style="height:{size * 30}px;
        position:relative"></div></div><script>
        const text = n => {text}, place = n => `position:absolute;height:30px;top:${{n * 30}}px`;
        (box.onscroll = () => {{ const first = Math.min({size} - 11, Math.floor(box.scrollTop / 30));
            const shown = Array.from({{length: 11}}, (_, n) => first + n); {draw} }})()</script>"""


SHEET = "all.style.translate = `0 ${-at}px`; " + REDRAW
IN_PLACE = "all.innerHTML = shown.map(n => `<div class=row style='${place(n - first)}'>${text(n)}</div>`).join('')"


def wheeled_list(draw=SHEET, text="`row ${n}`", start=0):
    """Nothing in it scrolls."""
    return f"""<div id=box style="height:300px;overflow:clip"><div id=all style="position:relative"></div></div><script>
        const text = n => {text}, place = n => `position:absolute;height:30px;top:${{n * 30}}px`; let at = {start};
        const turn = ({{deltaY}}) => {{ at = Math.max(0, Math.min(900, at + deltaY));
            const first = Math.floor(at / 30), shown = Array.from({{length: 11}}, (_, n) => first + n)
                .filter(n => n < 40); {draw} }};
        box.addEventListener('wheel', turn); turn({{deltaY: 0}})</script>"""


def feed(batches, footer=0, height=120):
    return f"""<div id=list></div><div id=more style="height:5px"></div><footer style="height:{footer}px">end</footer>
        <script>let next = 0; new IntersectionObserver(async ([seen]) => {{
            if (!seen.isIntersecting || next >= {batches} * 8) return; await fetch('/api');
            for (let i = 0; i < 8; i++)
                list.insertAdjacentHTML('beforeend', `<div class=row style="height:{height}px">row ${{next++}}</div>`)
        }}).observe(more)</script>"""


def numbered(count):
    return [f"row {n}" for n in range(count)]


@pytest.mark.parametrize("draw", [REDRAW, BY_INDEX, IN_A_RING], ids=["redrawn", "by-index", "ring"])
@pytest.mark.parametrize("kinds", [1, 3, 40])
def test_virtual_list_with_equal_rows_and_no_key(site, draw, kinds):
    read = site.read(virtual_list(draw, f"`row ${{n % {kinds}}}`"), each=".row", steps=SCROLL)
    assert read.values == [f"row {n % kinds}" for n in range(40)]


@pytest.mark.parametrize("steps", [SCROLL + NEXT, NEXT + SCROLL], ids=["scroll first", "pager first"])
@pytest.mark.parametrize("turn", ["box.scrollTop = 0", ""], ids=["back to the top", "left scrolled"])
def test_each_page_of_a_virtual_list_is_scrolled(site, steps, turn):
    markup = "<script>let sheet = 0</script>" + virtual_list(text="`row ${sheet * 25 + n}`", size=25)
    markup += f"<button id=next onclick='this.disabled = ++sheet == 2; {turn}; box.onscroll()'>Next</button>"
    assert sorted(site.read(markup, each=".row", steps=steps).values) == sorted(numbered(75))


@pytest.mark.parametrize("hold", ["box.scrollTop = 300", "box.scrollTop = 0"])
def test_a_feed_that_grows_upward(site, hold):
    markup = f"""<div id=box style="height:200px;overflow:auto"></div><script>let next = 40;
        const older = () => {{ for (let i = 0; i < 10; i++)
            box.insertAdjacentHTML('afterbegin', `<div class=row style="height:30px">row ${{--next}}</div>`) }};
        older(); box.scrollTop = 300;
        box.onscroll = async () => {{ if (box.scrollTop || !next) return; await fetch('/api'); older(); {hold} }}
        </script>"""
    assert site.read(markup, each=".row", steps=SCROLL).values == numbered(40)


def test_virtual_list_in_a_shadow_root_keeps_its_links(site):
    markup = virtual_list(text="`<a href=/p/${n}>row ${n}</a> <a class=ad href=/ad/${n}></a>`")
    markup += """<x-list></x-list><script>window.all = all;
        document.querySelector('x-list').attachShadow({mode: 'open'}).append(window.box = box)</script>"""
    read = site.read(markup, each="x-list .row", steps=SCROLL, follow="x-list a:not(.ad)")
    assert read.values == numbered(40)
    assert read.paths == sorted(f"/p/{n}" for n in range(40))


def test_links_that_leave_are_kept_without_each(site):
    read = site.read("<h1>t</h1>" + virtual_list(text="`<a href=/p/${n}>x</a>`"), steps=SCROLL)
    assert read.paths == sorted(f"/p/{n}" for n in range(40))


@pytest.mark.parametrize("key", [{}, {"key": "v"}])
def test_virtual_rows_and_columns(site, key):
    markup = """<div id=box style="height:200px;width:300px;overflow:auto">
        <div id=all style="height:600px;width:900px;position:relative"></div></div><script>
        const from = (at, size, count, most) => Array.from({length: count}, (_, n) => Math.floor(at / size) + n)
            .filter(n => n < most);
        (box.onscroll = () => all.innerHTML = from(box.scrollTop, 30, 8, 20).map(row =>
            `<div class=row style="position:absolute;top:${row * 30}px">${
            from(box.scrollLeft, 100, 4, 9).map(column =>
            `<i class=c${column} style="position:absolute;left:${column * 100}px">${row}.${column}</i>`).join('')
        }</div>`).join(''))()</script>"""
    read = site.read(markup, each=".row", steps=SCROLL, fields={"v": ".c0", "last": ".c8"}, **key)
    assert [(record["v"], record["last"]) for record in read.found.records] == [(f"{n}.0", f"{n}.8") for n in range(20)]
    assert not read.found.problems


@pytest.mark.parametrize(("footer", "height"), [(0, 120), (2000, 120), (2000, 20)])
def test_infinite_scroll(site, footer, height):
    read = site.read(feed(4, footer, height), each=".row", steps=SCROLL)
    assert (read.values, read.page.warnings) == (numbered(32), ())


def test_endless_feed_stops_and_says_so(site, monkeypatch):
    read = site.read(feed(999), each=".row", steps=[{"scroll": {"times": 2}}])
    assert read.values == numbered(24) and "limit of 2" in read.page.warnings[0]
    monkeypatch.setattr(limits, "MAX_ROWS", 20)
    read = site.read(feed(999), each=".row", steps=SCROLL)
    assert read.values == numbered(24) and "20 rows" in read.page.warnings[0]


def test_rows_filled_only_while_in_sight(site):
    markup = """<script>const watch = new IntersectionObserver(all => all.forEach(({target, isIntersecting}) =>
        target.textContent = isIntersecting ? target.title : '-'));
        for (let n = 0; n < 12; n++) { document.body.insertAdjacentHTML('beforeend',
            `<div class=row title="row ${n}" style="height:300px">-</div>`); watch.observe(document.body.lastChild) }
        </script>"""
    assert site.read(markup, each=".row", steps=SCROLL).values == numbered(12)


PAGES = [["a", "b", "b"], ["b", "b", "c"], ["b"]]


@pytest.mark.parametrize(
    "draw",
    [
        "list.innerHTML = rows(pages[at])",
        "list.innerHTML = rows(pages.slice(0, at + 1).flat())",
        "list.insertAdjacentHTML('beforeend', rows(pages[at]))",
        """if (!at) list.innerHTML = rows(pages[0]); [...list.children].forEach((row, index) =>
            pages[at][index] ? row.textContent = pages[at][index] : row.remove())""",
    ],
    ids=["replaced", "all-redrawn", "appended", "in-place"],
)
def test_next_and_load_more_keep_equal_rows_apart(site, draw):
    markup = f"""<ul id=list></ul><button id=next>Next</button><script>let at = -1; const pages = {PAGES};
        const rows = all => all.map(text => `<li>${{text}}</li>`).join('');
        (next.onclick = async () => {{ await fetch('/api'); if (at < 2) {{ at++; {draw} }} }})()</script>"""
    read = site.read(markup, each="li", steps=NEXT)
    assert (read.values, read.page.warnings) == ([row for page in PAGES for row in page], ())


def test_next_link_that_loads_documents(site):
    site.server.html("/2", "<li>b<li>c</li><a id=next href=/3>next</a>")
    site.server.html("/3", "<li>d</li><a id=next class=disabled href=/>next</a>")
    assert site.read("<li>a<li>b</li><a id=next href=/2>next</a>", each="li", steps=NEXT).values == [*"abbcd"]


def test_selectors_in_gathered_rows_may_name_ancestors(site):
    markup = virtual_list(text="`<b>row ${n}</b>`", size=20)
    assert site.read(markup, each=".row", steps=SCROLL, fields={"v": "#all .row b"}).values == numbered(20)


@pytest.mark.parametrize(
    "rule", [{"each": ".row"}, {"fields": {"v": {"css": ".row", "many": True}}}], ids=["each", "many"]
)
@pytest.mark.parametrize("draw", [REDRAW, IN_A_RING])
def test_virtual_list_without_a_scroll_step_fails(site, rule, draw):
    with pytest.raises(FetchError, match="scroll: end") as failure:
        site.read(virtual_list(draw), **rule)
    assert failure.value.fault is Fault.LASTING


@pytest.mark.parametrize(
    ("draw", "kinds"), [(SHEET, 40), (SHEET, 1), (IN_PLACE, 40)], ids=["sheet", "equal", "in place"]
)
def test_a_list_that_moves_only_by_the_wheel(site, draw, kinds):
    read = site.read(wheeled_list(draw, f"`row ${{n % {kinds}}}`"), each=".row", steps=SCROLL)
    assert read.values == [f"row {n % kinds}" for n in range(40)]


def test_a_wheeled_list_that_starts_in_its_middle(site):
    assert sorted(site.read(wheeled_list(start=420), each=".row", steps=SCROLL).values) == sorted(numbered(40))


@pytest.mark.parametrize("draw", [SHEET, IN_PLACE], ids=["sheet", "in place"])
def test_a_wheeled_list_without_a_scroll_step_fails(site, draw):
    with pytest.raises(FetchError, match="scroll: end"):
        site.read(wheeled_list(draw), each=".row")


@pytest.mark.parametrize("steps", [[], SCROLL], ids=["as it is", "scrolled"])
def test_a_wheeled_list_that_keeps_its_rows_is_whole(site, steps):
    rows = "<div>" + "".join(f"<p class=row style='height:40px'>{text}</p>" for text in numbered(30)) + "</div>"
    markup = f"""<script>let at = 0</script><div style="height:300px;overflow:clip" onwheel="at = Math.max(0,
        Math.min(900, at + event.deltaY)); this.firstChild.style.translate = `0 ${{-at}}px`">{rows}</div>"""
    assert site.read(markup, each=".row", steps=steps).values == numbered(30)


MOVING = {
    "map": """let zoom = 1; const draw = () => box.innerHTML = [[100, 50], [300, 120], [200, 200], [200, 290], [450, 9]]
        .map(([x, y], n) => `<p class=row style="position:absolute;margin:0;left:${x * zoom}px;top:${y * zoom}px">
        row ${n}</p>`).join(''); box.onwheel = ({deltaY}) => { zoom *= deltaY > 0 ? 0.5 : 2; draw() }; draw()""",
    "carousel": """box.innerHTML = [0, 1, 2, 3, 4].map(n => `<p class=row style="height:100px">row ${n}</p>`).join('');
        box.onwheel = ({deltaY}) => deltaY > 0 ? box.append(box.firstChild) : box.prepend(box.lastChild)""",
}


@pytest.mark.parametrize("steps", [[], SCROLL], ids=["as it is", "scrolled"])
@pytest.mark.parametrize("kind", MOVING)
def test_what_the_wheel_only_rearranges_is_whole(site, kind, steps):
    markup = f"<div id=box style='height:300px;overflow:clip;position:relative'></div><script>{MOVING[kind]}</script>"
    assert site.read(markup, each=".row", steps=steps).values == numbered(5)


ODD_LISTS = {
    "pinned sideways": virtual_list(IN_A_RING + "; all.style.position = 'sticky'; all.style.left = 0"),
    "pushed sideways": virtual_list(IN_A_RING + "; all.style.marginLeft = first > 12 ? '20px' : 0"),
    "ever a little longer": virtual_list(IN_A_RING + "; all.style.paddingBottom = `${first}px`"),
    "rows with no box": virtual_list(
        "all.innerHTML = shown.map(n => `<div class=row style='display:contents'>"
        "<b style='${place(n)}'>${text(n)}</b></div>`).join('')"
    ),
    "text in shadow roots": virtual_list(
        """for (const n of shown) {
            while (all.children.length < 11) all.appendChild(document.createElement('p')).attachShadow({mode: 'open'});
            const row = all.children[n % 11]; row.className = 'row'; row.style = place(n);
            row.shadowRoot.textContent = text(n) }"""
    ),
}


@pytest.mark.parametrize("kind", ODD_LISTS)
def test_an_oddly_built_virtual_list_is_noticed_and_covered(site, kind):
    assert site.read(ODD_LISTS[kind], each=".row", steps=SCROLL).values == numbered(40)
    with pytest.raises(FetchError, match="scroll: end"):
        site.read(ODD_LISTS[kind], each=".row")


def test_a_group_heading_after_the_last_row_does_not_hide_a_virtual_list(site):
    markup = """<div id=all style="height:9000px;box-sizing:border-box"></div><script>(onscroll = () => {
        const first = Math.floor(scrollY / 50), row = n => `<div class=row style="height:50px">row ${first + n}</div>`;
        all.style.paddingTop = `${first * 50}px`;
        all.innerHTML = Array.from({length: 17}, (_, n) => row(n)).join('') + '<b>Next group</b>' })()</script>"""
    with pytest.raises(FetchError, match="scroll: end"):
        site.read(markup, each=".row")


@pytest.mark.parametrize(
    "around",
    [
        "<div style='min-height:5000px'>%s</div>",
        "<div style='height:200px;overflow:auto;padding-bottom:500px'>%s</div>",
        "<div style='display:flex'><div>%s</div><p style='height:6000px'>long</p></div>",
    ],
)
def test_blank_room_alone_is_no_virtual_list(site, around):
    rows = "".join(f"<div class=row style='height:40px'>{text}</div>" for text in numbered(30))
    assert site.read(around % rows, each=".row").values == numbered(30)


def test_a_repeated_page_does_not_hide_later_ones(site):
    markup = """<p id=label></p><ul id=list></ul><button id=next>Next</button><script>let at = 0;
        (next.onclick = () => { list.innerHTML = `<li>${'abbc'[at++]}`; label.textContent = at;
        next.hidden = at > 3 })()</script>"""
    read = site.read(markup, each="li", steps=NEXT)
    assert read.values == [*"abc"] and "counted once" in read.page.warnings[0]


def test_a_next_button_with_a_cool_down(site):
    markup = """<ul id=list></ul><button id=next>Next</button><script>let at = 0; (next.onclick = () => {
        list.innerHTML = `<li>${at++}`; next.disabled = true;
        setTimeout(() => next.disabled = at > 2, 4000) })()</script>"""
    assert site.read(markup, each="li", steps=NEXT).values == [*"012"]


def test_rows_whose_heights_are_measured_as_they_come(site):
    markup = """<div id=box style="height:400px;overflow:auto"><div id=all style="position:relative"></div></div>
        <script>const heights = Array(60).fill(40); (box.onscroll = () => { let y = 0, rows = '';
            heights.forEach((height, n) => {
                if (y + height > box.scrollTop - 50 && y < box.scrollTop + 450) { heights[n] = 20 + n * 37 % 90;
                    rows += `<div class=row style="position:absolute;top:${y}px">row ${n % 4}</div>` }
                y += heights[n] });
            all.style.height = `${y}px`; all.innerHTML = rows })()</script>"""
    assert site.read(markup, each=".row", steps=SCROLL).values == [f"row {n % 4}" for n in range(60)]


def test_click_all_on_tabs_gathers_each_tab(site):
    markup = """<b onclick="list.innerHTML = '<li>a<li>b'">1</b><b onclick="list.innerHTML = '<li>c<li>d'">2</b>
        <ul id=list><li>a<li>b</ul>"""
    assert site.read(markup, each="li", steps=[{"click": {"css": "b", "all": True}}]).values == [*"abcd"]


def test_columns_that_are_balanced_anew_repeat_no_row(site):
    markup = """<div id=all style="columns:3"></div><script>let n = 0; (onscroll = () => {
        if (n < 60 && scrollY + innerHeight > all.offsetHeight - 100) for (const end = n + 15; n < end; n++)
            all.insertAdjacentHTML('beforeend',
                `<div class=row style="break-inside:avoid;height:${200 + n * 30 % 100}px">row ${n}</div>`)
        })()</script>"""
    assert sorted(site.read(markup, each=".row", steps=SCROLL).values) == sorted(numbered(60))


def test_a_pager_whose_rows_wait_for_one_reused_picture(site):
    markup = """<img id=photo src=/0 onload="caption.textContent = `row ${n}`"><p id=caption class=row></p>
        <script>let n = 0</script><button onclick="photo.src = `/${++n}`; this.disabled = n === 14">Next</button>"""
    assert site.read(markup, each=".row", steps=[{"click": {"css": "button", "repeat": 50}}]).values == numbered(15)


def test_each_tab_is_paged_to_its_end(site):
    markup = """<b>a</b><b>b</b><b>c</b><ul id=list></ul><script>const pages = {a: 3, b: 2, c: 1};
        const draw = (tab, n) => { list.innerHTML = `<li>${tab}${n}<li>${tab}${n}+</li>`;
            if (n + 1 < pages[tab]) list.innerHTML += `<button onclick="draw('${tab}', ${n + 1})">Next</button>` };
        for (const tab of document.querySelectorAll('b')) tab.onclick = () => draw(tab.textContent, 0);
        draw('a', 0)</script>"""
    steps = [{"click": {"css": "b", "all": True}}, {"click": {"css": "button", "repeat": 9}}]
    expected = [page + more for page in ("a0", "a1", "a2", "b0", "b1", "c0") for more in ("", "+")]
    assert site.read(markup, each="li", steps=steps).values == expected


def test_equal_rows_in_a_ring_whose_list_keeps_growing(site):
    markup = virtual_list(IN_A_RING + "; all.style.paddingBottom = `${first}px`", text="'same'")
    markup = markup.replace("height:300px", "height:150px")  # So that it draws rows ahead, as real lists do.
    assert site.read(markup, each=".row", steps=SCROLL).values == ["same"] * 40
