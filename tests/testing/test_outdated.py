"""What steps gathered for one set of selectors does not answer for another."""

import pytest

PAGER = """<ul id=list></ul><p id=note></p><button id=next>Next</button><script>let page = 0;
    const row = (n) => `<li onclick="note.textContent = 'note ${n}'"><b>${n}</b><a class=p href=/p/${n}></a>
        <a class=s href=/s/${n}></a>`;
    const draw = () => { list.innerHTML = row(2 * page) + row(2 * page + 1); next.disabled = page == 1 };
    next.onclick = () => { page++; draw() }; draw()</script><script id=code>// K-1</script>"""
RULE = {"name": "row", "match": "/", "each": "li", "open": True, "fields": {"name": "b"}, "follow": "a.p"}
RULE |= {"steps": [{"click": {"css": "#next", "repeat": 5}}]}
EDITS = {
    "follow": {"follow": "a.s"},
    "each": {"each": "#list li"},
    "from page": {"fields": {"name": "b", "note": {"css": "#note", "from": "page"}}},
}


@pytest.mark.parametrize("edit", EDITS)
def test_only_a_new_rendering_updates_the_fixture(cli, server, edit):
    server.html("/", PAGER)
    assert cli("record", cli.config(start=server.url, rules=[RULE]), server.url).returncode == 0
    config = cli.config(start=server.url, rules=[RULE | EDITS[edit]])
    refused = cli("test", config, "--update")
    assert (refused.returncode, "--render --update" in refused.stderr) == (1, True)
    assert [cli("test", config, *more).returncode for more in (["--render", "--update"], [])] == [0, 0]


def test_the_cache_serves_no_page_that_lacks_what_the_rules_now_read(cli, server):
    server.html("/", PAGER)
    server.html("/s/0", "<h1>first</h1>")
    rule = RULE
    code = {"fields": EDITS["from page"]["fields"] | {"code": {"css": "script#code", "from": "page", "optional": True}}}
    for edit in ({}, EDITS["follow"], EDITS["from page"], code):
        rule = rule | edit
        assert cli("crawl", cli.config(start=server.url, rules=[rule]), "--cache", "-o", "out.jsonl").returncode == 0
    assert len(server.asked("/")) == 4 and server.asked("/s/0")
    assert [(record["note"], record["code"]) for record in cli.records()] == [(f"note {n}", "// K-1") for n in range(4)]
