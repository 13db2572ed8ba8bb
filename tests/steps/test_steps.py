import pytest

from spa_crawler.errors import Fault, FetchError

SAY = "<h1>before</h1><script>say = text => document.querySelector('h1').textContent = text</script>"
IN_SHADOW = """<x-a><template shadowrootmode=open><p><slot></slot></p><button onclick="say('wrong')">no</button>
    <i><button onclick="say('after')">yes</button></i></template></x-a>"""


@pytest.mark.parametrize(
    ("markup", "target"),
    [
        (IN_SHADOW, "x-a i > button"),
        (IN_SHADOW, "//x-a//button[.='yes']"),
        ("<b onclick=\"say('wrong')\">no</b><b onclick=\"say('after')\">yes</b>", "b:contains(yes)"),
        ("<svg><text y=20 onclick=\"say('after')\">yes</text></svg>", "//svg/text"),
        ("<input id=i onclick=\"say('after')\"><script>i.value = 'live'</script>", "input[value=live]"),
        ("<b hidden onclick=\"say('wrong')\">no</b><b onclick=\"say('after')\">yes</b>", "b"),
        ("<b onclick=\"say('after')\">yes</b><div style='position:fixed;inset:0'></div>", "b"),
        ("<b onclick=\"event.isTrusted && say('after')\" style='display:block;margin-top:3000px'>far</b>", "b"),
        ("<b onmousemove=\"this.style.marginLeft = '300px'\" onclick=\"say('after')\">shy</b>", "b"),
    ],
    ids=["shadow", "shadow-xpath", "contains", "svg", "live", "hidden-twin", "covered", "trusted", "moves-away"],
)
def test_click_finds_what_the_extractor_would(site, markup, target):
    assert site.read(SAY + markup, steps=[{"click": target}]).values == ["after"]


def test_fill_press_and_hover(site):
    markup = """<form onsubmit="fetch('/api').then(() => say(q.value)); return false"><input id=q></form>
        <p onmouseenter="say(document.querySelector('h1').textContent + '!')" style="margin:50px">tip</p>"""
    steps = [{"fill": {"css": "#q", "text": "tea"}}, {"press": "Enter"}, {"hover": "p"}]
    assert site.read(SAY + markup, steps=steps).values == ["tea!"]


def test_a_step_may_lead_to_another_document(site):
    site.server.html("/second", f"{SAY}<b onclick=\"say('after')\">x</b>", delay=0.1)
    assert site.read("<a href=/second>go</a>", steps=[{"click": "a"}, {"click": "b"}]).values == ["after"]


@pytest.mark.parametrize(
    "script",
    ["say('after')", "() => say('after')", "await fetch('/api'); say('after'); return 1", "let a; say('after')"],
)
def test_script(site, script):
    assert site.read(SAY, steps=[{"script": script}]).values == ["after"]


@pytest.mark.parametrize(
    ("step", "complaint"),
    [
        ({"click": ".absent"}, '".absent" matches nothing'),
        ({"click": "button"}, "is disabled"),
        ({"select": {"css": "select", "value": "c"}}, "It has: a, b"),
        ({"fill": {"css": "h1", "text": "x"}}, "not an <input>"),
        ({"press": "Retrun"}, "Unknown key"),
        ({"script": "nothing()"}, "nothing is not defined"),
        ({"script": "if ("}, "SyntaxError"),
    ],
)
def test_a_step_that_cannot_be_done_says_why(site, step, complaint):
    with pytest.raises(FetchError, match=complaint) as failure:
        site.read("<h1>t</h1><button disabled>b</button><select><option>a<option>b</select>", steps=[step])
    assert failure.value.fault is Fault.LASTING


def test_a_script_that_throws_a_syntax_error_runs_once(site):
    with pytest.raises(FetchError, match="JSON"):
        site.read(
            SAY, steps=[{"script": "x = new XMLHttpRequest; x.open('GET', '/api', false); x.send(); JSON.parse('')"}]
        )
    assert len(site.server.asked("/api")) == 1


def test_optional_step(site):
    assert site.read(SAY, steps=[{"click": ".absent", "optional": True}]).values == ["before"]


def test_steps_are_not_held_against_other_kinds_of_page(site):
    assert site.read("<p class=lost>404</p>", not_found=".lost", steps=[{"click": "b"}]).found.verdict == "not_found"
    assert site.read("<p class=none>0</p>", each="li", empty=".none", steps=[{"click": "b"}]).values == []


@pytest.mark.parametrize(
    "wait", [".done", {"gone": ".spinner"}, {"script": "window.app.ready"}, {"response": "/api"}, {"time": "700ms"}]
)
def test_wait_for_what_readiness_cannot_see(site, wait):
    markup = """<p class=spinner>…</p><script>const p = document.querySelector('p');
        new AudioContext; AbortSignal.timeout(500).onabort = () => {
            p.className = 'done'; app = {ready: true}; say('after'); fetch('/api') }</script>"""
    assert site.read(SAY + markup, wait=wait).values == ["after"]


def test_a_wait_in_vain_is_named(site):
    with pytest.raises(FetchError, match=r'"\.never" to appear'):
        site.read(SAY, wait=".never", timeout=2)


@pytest.mark.parametrize("redraw", ["this.textContent = 'less'", "draw()", "this.remove()"])
def test_click_all_clicks_each_once(site, redraw):
    markup = f"""<div id=box></div><script>let log = ''; const draw = () => box.innerHTML = [...'abc'].map(name =>
        `<button onclick="say(log += '${{name}}'); {redraw}">more</button>`).join(''); draw()</script>"""
    assert site.read(SAY + markup, steps=[{"click": {"css": "button", "all": True}}]).values == ["abc"]


def test_repeat_stops_when_nothing_changes_and_warns_at_its_limit(site):
    markup = SAY + '<button onclick="say(n = Math.min(n + 1, 3))">+</button><script>n = 0</script>'
    whole = site.read(markup, steps=[{"click": {"css": "button", "repeat": 50}}])
    cut = site.read(markup, steps=[{"click": {"css": "button", "repeat": 2}}])
    assert (whole.values, whole.page.warnings) == (["3"], ())
    assert cut.values == ["2"] and "repeat: 2" in cut.page.warnings[0]


def test_steps_in_and_around_a_frame_of_another_origin(site, new_server):
    other = new_server()
    other.json("/api", "after", delay=0.1)
    other.html("/", SAY + "<b onclick=\"fetch('/api').then(r => r.json()).then(say)\">x</b>")
    markup = f"""<h1>outer</h1><button onclick="this.outerHTML = '<iframe loading=lazy style=margin-top:9000px '
        + 'src=http://localhost:{other.port}/></iframe>'">show</button>"""
    assert site.read(markup, frame="iframe", steps=[{"click": "button"}, {"click": "b"}]).values == ["after"]


def test_missing_frame(site):
    with pytest.raises(FetchError, match="matches no iframe"):
        site.read(SAY, frame="#absent")
