"""`all` on toggles within rows, where other steps bring more rows."""

import pytest

from tests.steps.test_rows import SCROLL, virtual_list

UNFOLD = {"click": {"css": ".more", "all": True}, "optional": True}
NEXT = {"click": {"css": "#next", "repeat": 9}}
RULE = {"each": "li", "fields": {"name": "b", "v": {"css": "i", "optional": True}}}
ALL = [f"about {n}" for n in range(9)]
DRAWS = {
    "redrawn": "list.innerHTML = names.slice(3 * page, 3 * page + 3).map(row).join('')",
    "reused": """names.slice(3 * page, 3 * page + 3).forEach((name, at) => { const li = list.children[at];
        if (!li) return list.insertAdjacentHTML('beforeend', row(name));
        li.firstChild.textContent = name; li.querySelector('i')?.replaceChildren(`about ${name}`) })""",
    "appended": "list.insertAdjacentHTML('beforeend', names.slice(3 * page, 3 * page + 3).map(row).join(''))",
}


def pager(draw, declared=False, has_toggle="true"):
    return f"""<ul id=list></ul><button id=next>Next</button><script>let page = 0;
        const names = [...Array(9).keys()], state = '{"aria-expanded=false" * declared}';
        const row = (name) => `<li><b>${{name}}</b>${{{has_toggle} ? `<button class=more ${{state}}>+</button>` : ''}}`;
        list.onclick = ({{target}}) => {{ const li = target.parentNode, about = li.querySelector('i');
            if (state) target.ariaExpanded = !about;
            about ? about.remove() : li.insertAdjacentHTML('beforeend', `<i>about ${{li.firstChild.textContent}}`) }};
        const draw = () => {{ {draw}; next.disabled = page === 2 }};
        next.onclick = () => {{ page++; draw() }}; draw()</script>"""


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize("draw", DRAWS)
def test_the_rows_of_every_page_are_unfolded(site, draw, declared):
    read = site.read(pager(DRAWS[draw], declared), steps=[UNFOLD, NEXT], **RULE)
    assert (read.values, read.page.warnings) == (ALL, ())


def test_the_first_page_may_have_nothing_to_unfold(site):
    read = site.read(pager(DRAWS["redrawn"], has_toggle="name > 3"), steps=[UNFOLD, NEXT], **RULE)
    assert (read.values, read.page.warnings) == ([None] * 4 + ALL[4:], ())


def test_rows_that_scrolling_brings_are_unfolded(site):
    more = "<p style='height:3000px'></p><script>onscroll = () => scrollY > 2000 && next.click()</script>"
    read = site.read(pager(DRAWS["appended"]) + more, steps=[UNFOLD, *SCROLL], **RULE)
    assert (read.values, read.page.warnings) == (ALL, ())


def test_a_filter_beside_the_rows_is_ticked_once(site):
    markup = pager(DRAWS["redrawn"]) + "<input type=checkbox onclick='fetch(`/api`)'>"
    read = site.read(markup, steps=[{"click": {"css": "input", "all": True}}, NEXT], **RULE)
    assert (len(read.values), len(site.server.asked("/api")), read.page.warnings) == (9, 1, ())


def test_rows_that_had_left_before_the_step_are_reported(site):
    read = site.read(pager(DRAWS["redrawn"]), steps=[NEXT, UNFOLD], **RULE)
    assert read.values == [None] * 6 + ALL[6:]
    assert "6 rows were not on the page when this step ran" in read.page.warnings[0]


def test_rows_that_passed_in_a_virtual_list_are_reported(site):
    markup = virtual_list(text="`<b class=more>${n}</b>`", size=60)
    read = site.read(markup, each=".row", steps=[UNFOLD, *SCROLL])
    assert read.values == [str(n) for n in range(60)]
    assert 'Use "open"' in read.page.warnings[0]
