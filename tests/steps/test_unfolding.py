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
    "prepended": "list.insertAdjacentHTML('afterbegin', names.slice(3 * page, 3 * page + 3).map(row).join(''))",
    "appended": "list.insertAdjacentHTML('beforeend', names.slice(3 * page, 3 * page + 3).map(row).join(''))",
}


def pager(draw, declared=True, has_toggle="true"):
    return f"""<ul id=list></ul><button id=next>Next</button><script>let page = 0;
        const names = [...Array(9).keys()], state = '{"aria-expanded=false" * declared}';
        const row = (name) => `<li><b>${{name}}</b>${{{has_toggle} ? `<button class=more ${{state}}>+</button>` : ''}}`;
        list.onclick = ({{target}}) => {{ const li = target.parentNode, about = li.querySelector('i');
            if (state) target.ariaExpanded = !about;
            about ? about.remove() : li.insertAdjacentHTML('beforeend', `<i>about ${{li.firstChild.textContent}}`) }};
        const draw = () => {{ {draw}; next.disabled = page === 2 }};
        next.onclick = () => {{ page++; draw() }}; draw()</script>"""


@pytest.mark.parametrize("draw", DRAWS)
def test_the_rows_of_every_page_are_unfolded(site, draw):
    read = site.read(pager(DRAWS[draw]), steps=[UNFOLD, NEXT], **RULE)
    assert (sorted(read.values), read.page.warnings) == (ALL, ())


@pytest.mark.parametrize("draw", ["redrawn", "appended"])
def test_later_toggles_that_do_not_tell_their_state_are_reported(site, draw):
    read = site.read(pager(DRAWS[draw], declared=False), steps=[UNFOLD, NEXT], **RULE)
    assert read.values == ALL[:3] + [None] * 6
    assert 'Use "open"' in read.page.warnings[0]


def test_rows_that_exist_only_once_unfolded(site):
    read = site.read(pager(DRAWS["redrawn"]), each="i", steps=[UNFOLD, NEXT])
    assert (read.values, read.page.warnings) == (ALL, ())


def test_headers_that_were_taken_for_tabs_are_reported(site):
    markup = pager(DRAWS["redrawn"], declared=False).replace(">+<", ">Group ${name}<")
    assert 'Use "open"' in site.read(markup, each="i", steps=[UNFOLD, NEXT]).page.warnings[0]


def test_a_list_field_is_unfolded_to_its_end(site):
    read = site.read(pager(DRAWS["appended"]), steps=[UNFOLD, NEXT], fields={"v": {"css": "i", "many": True}})
    assert read.values == [ALL]


def test_a_list_that_is_drawn_anew_and_folded_as_it_grows_repeats_no_row(site):
    markup = pager("list.innerHTML = names.slice(0, 3 * page + 3).map(row).join('')")
    markup = markup.replace("<li><b>", "<li><u>+</u><b>").replace("li.firstChild", "li.children[1]")
    markup = markup.replace("if (state)", "li.firstChild.textContent = '-'; if (state)")
    assert site.read(markup, steps=[UNFOLD, NEXT], **RULE).values == ALL


def test_a_next_button_that_only_folds_the_last_page_again_ends_the_list(site):
    markup = pager(f"page = Math.min(page, 2); {DRAWS['redrawn']}").replace("next.disabled = page === 2", "")
    read = site.read(markup, steps=[UNFOLD, NEXT], **RULE)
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
    assert 'Use "open"' in read.page.warnings[0]


def test_rows_that_passed_in_a_virtual_list_are_reported(site):
    markup = virtual_list(text="`<b class=more>${n}</b>`", size=60)
    read = site.read(markup, each=".row", steps=[UNFOLD, *SCROLL])
    assert read.values == [str(n) for n in range(60)]
    assert 'Use "open"' in read.page.warnings[0]
