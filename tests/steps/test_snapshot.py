import pytest
from lxml import etree

from spa_crawler import limits
from spa_crawler.errors import Fault, FetchError
from spa_crawler.fetchers.browser.snapshot import script_for
from spa_crawler.rules import parse


def tree(site, markup, **rule):
    return etree.fromstring(site.read(f"<h1>t</h1>{markup}", **rule).page.body)


def test_names_and_characters_that_xml_forbids(site):
    root = tree(
        site,
        """<o:p @click="a" :b="1" _b="2" 1x title='"<&\n' xmlns="urn:x"></o:p><!-- a -- b -->
        <svg viewBox="0 0 1 1"><linearGradient/><use xlink:href="#i"/></svg><p id=odd></p>
        <script>odd.textContent = 'a\\0b\\ud800]]>\\uffff😀'</script>""",
    )
    assert dict(root.find(".//o_p").attrib) == {"_click": "a", "_b": "2", "_1x": "", "title": '"<&\n'}
    assert root.xpath("//svg[@viewbox]/lineargradient/../use/@xlink_href") == ["#i"]
    assert root.findtext(".//p") == "ab\ufffd]]>😀"


def test_shadow_roots_and_slots_are_flattened(site):
    root = tree(
        site,
        """<x-a><template shadowrootmode=open><x-b><template shadowrootmode=open>[<slot></slot>]</template><slot
        name=n></slot></x-b><slot name=unused>fallback</slot></template><b slot=n>in</b><i>never drawn</i></x-a>""",
    )
    assert root.xpath("string(//x-a)") == "[in]fallback"


def test_live_form_state_but_no_password(site):
    steps = [
        {"fill": {"css": "#name", "text": "typed"}},
        {"fill": {"css": "textarea", "text": "two\nlines"}},
        {"fill": {"css": "#secret", "text": "hunter22"}},
        {"select": {"css": "select", "value": "Second"}},
        {"click": {"css": "[type=checkbox]", "all": True}},
    ]
    root = tree(
        site,
        """<input id=name value=old><textarea>old</textarea><select><option selected>1<option value=2>Second</select>
        <input id=secret type=password oninput="this.setAttribute('value', this.value)">
        <input type=checkbox name=off checked><input type=checkbox name=on>""",
        steps=steps,
    )
    assert root.xpath("//input[@id='name']/@value | //textarea/text() | //select/@value") == [
        "typed",
        "two\nlines",
        "2",
    ]
    assert root.xpath("//option[@selected]/text() | //input[@checked]/@name") == ["Second", "on"]
    assert b"hunter22" not in etree.tostring(root)


def test_data_scripts_stay_and_anonymous_code_goes(site):
    root = tree(
        site,
        """<style>p{}</style><script>1</script><script id=state>2</script>
        <script type=application/ld+json>3</script>""",
    )
    assert root.xpath("//style/text() | //script/text()") == ["2", "3"]


@pytest.mark.parametrize(
    ("field", "kept"),
    [
        ("h1", False),
        ("[class*=price]", False),
        ({"css": "script", "regex": "id=(.)"}, True),
        ("//*[contains(., 'x')]", True),
        ({"regex": "sku: (.*)"}, True),
    ],
)
def test_code_is_kept_for_rules_that_could_read_it(field, kept):
    rules = parse({"start": "http://localhost/", "rules": [{"name": "it", "fields": {"v": field}}]})
    assert ('"keepCode": true' in script_for(rules)) is kept


@pytest.mark.parametrize(
    ("build", "complaint"),
    [
        (f"for (let n = 0; n <= {limits.MAX_DOM_DEPTH}; n++) at = at.appendChild(document.createElement('b'))", "deep"),
        (f"at.innerHTML = '<!---->'.repeat({limits.MAX_DOM_NODES})", "nodes"),
    ],
)
def test_limits(site, build, complaint):
    with pytest.raises(FetchError, match=complaint) as failure:
        site.read(f"<div id=box hidden></div><script>{{ let at = box; {build} }}</script>")
    assert failure.value.fault is Fault.LASTING
