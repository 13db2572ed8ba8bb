"""No rule here has a `wait`, and most pages first show a value that looks real."""

import asyncio
from contextlib import closing
from itertools import pairwise

import pytest
from aiohttp import web

from spa_crawler.errors import FetchError
from tests.server import Server

LIST = {"css": "li", "many": True}
ARRIVALS = {
    "chain": "fetch('/api').then(() => setTimeout(() => import('/chunk.js'), 900))",
    "xhr": "const x = new XMLHttpRequest(); x.open('GET', '/api'); x.onload = () => show('real'); x.send()",
    "script tag": "document.head.append(Object.assign(document.createElement('script'), {src: '/chunk.js'}))",
    "scheduler": """const {port1, port2} = new MessageChannel(); let n = 0;
        port1.onmessage = () => ++n < 300 ? port2.postMessage(0) : show('real'); port2.postMessage(0)""",
    "debouncer": """const due = Date.now() + 1500, fine = performance.now() + 1500;
        setTimeout(() => +new Date() >= due && performance.now() >= fine - 1 && show('real'), 1500)""",
    "progress": "let n = 0; const t = setInterval(() => { if (++n == 20) { clearInterval(t); show('real') } }, 100)",
    "count-up": """const t0 = performance.now(); requestAnimationFrame(function draw(t) {
        if (t - t0 > 4000) return show('real'); show(t - t0); requestAnimationFrame(draw) })""",
    "idle callback": "requestIdleCallback(() => show('real'))",
    "transition": """const h = document.querySelector('h1'); h.style.transition = 'opacity 1.5s'; h.offsetTop;
        h.style.opacity = 0; h.ontransitionend = () => show('real')""",
    "observer": "new IntersectionObserver(() => show('real')).observe(document.body)",
    "worker": """const w = new Worker(URL.createObjectURL(new Blob(["setTimeout(() => postMessage('real'), 200)"])));
        w.onmessage = (event) => show(event.data)""",
    "stream": """fetch('/stream').then(async (reply) => { let text = '';
        for await (const part of reply.body.pipeThrough(new TextDecoderStream())) show(text += part) })""",
    "events": "const s = new EventSource('/events'); s.addEventListener('item', (e) => { show(e.data); s.close() })",
    "database": "indexedDB.open('shop').onsuccess = () => show('real')",
    "frame": """onmessage = (event) => show(event.data);
        document.body.append(Object.assign(document.createElement('iframe'), {src: '/inner'}))""",
    "frame's call": """onmessage = (event) => show(event.data);
        document.body.append(Object.assign(document.createElement('iframe'), {src: '/asking'}))""",
    "image": "Object.assign(new Image(), {onload: () => show('real'), src: '/photo.png'})",
    "inline image": """Object.assign(new Image(), {src: 'data:image/gif;base64,R0lGODlhAQABAAAAACw=',
        onload() { this.complete && this.width && this.naturalHeight && show('real') }})""",
    "image in a shadow root": """const root = document.body.appendChild(document.createElement('p'))
        .attachShadow({mode: 'open'}); root.innerHTML = '<img src=/photo.png>';
        root.firstChild.addEventListener('load', () => fetch('/api').then(() => show('real')))""",
    "no-cors": "fetch('/api', {mode: 'no-cors'}).then((reply) => reply.json()).then(show)",
    "time-out": """const stop = new AbortController(); setTimeout(() => stop.abort(), 2000);
        fetch('/api', {signal: stop.signal}).then(() => show('real'), () => show('timed out'))""",
}


def dripping(media_type, *parts):
    async def reply(request):
        response = web.StreamResponse(headers={"Content-Type": media_type})
        await response.prepare(request)
        for part in parts:
            await asyncio.sleep(0.08)
            await response.write(part)
        return response

    return reply


@pytest.mark.parametrize("way", ARRIVALS)
def test_data_is_waited_for_however_it_arrives(stage, way):
    stage.server.file("/chunk.js", "show('real')", "text/javascript", delay=0.1)
    stage.server.html("/inner", "<script>parent.postMessage('real', '*')</script>", delay=0.1)
    stage.server.html("/asking", "<script>fetch('/inner').then(() => parent.postMessage('real', '*'))</script>")
    stage.server.handle("/stream", dripping("text/plain", b"r", b"e", b"a", b"l"))
    stage.server.handle("/events", dripping("text/event-stream", b"event: item\ndata: real\n\n"))
    result = stage.run(ARRIVALS[way])
    assert (result.value, result.page.warnings) == ("real", ())


@pytest.mark.parametrize("cache", ["max-age=600", "no-store"])
def test_a_call_made_by_an_imported_module_is_waited_for_on_every_load(stage, cache):
    modules = {
        "/main.js": "const [{load}] = await Promise.all([import('/view.js'), import('/extra.js')]); load()",
        "/view.js": "export const load = () => fetch('/api').then(() => show('real'))",
        "/extra.js": "export default 1",
    }
    for path, code in modules.items():
        stage.server.file(path, code, "text/javascript", headers={"Cache-Control": cache})
    filler = "<i></i>" * 40_000  # Reading the page then takes long enough to hide when the modules came.
    for number in range(3):
        stage.serve(f"/{number}", f"<h1>early</h1>{filler}<script type=module src=/main.js></script>")
        assert stage.get(f"/{number}").value == "real"


def test_data_from_a_frame_of_another_origin_is_waited_for_unseen(stage):
    with closing(Server()) as other:
        other.json("/api", "real", delay=0.2)
        other.html("/", "<script>fetch('/api').then((r) => r.json()).then((v) => parent.postMessage(v, '*'))</script>")
        script = "const heard = []; onmessage = (event) => show(heard.push(event.data) && heard.join())"
        result = stage.run(script, f"<h1>early</h1><iframe src='{other.url}/'></iframe>")
    assert (result.value, result.page.warnings) == ("real", ())


def test_a_blurred_picture_gives_way_to_the_real_one(stage):
    markup = """<img src=/blur.png onload="this.src = this.dataset.full" data-full=/full.png>"""
    assert stage.run("", markup, v="img::attr(src)").value == "/full.png"
    assert not stage.server.asked("/blur.png")


def test_a_picture_that_is_replaced_whenever_it_loads_holds_nothing_up(stage):
    result = stage.run("", """<h1>real</h1><img src=/camera.png onload="this.src += 'x'">""")
    assert (result.value, result.page.warnings) == ("real", ())


def test_a_preloaded_picture_with_two_addresses_loads_once(stage):
    script = "Object.assign(new Image(), {onload: () => add('li'), srcset: '/a.png 2x', src: '/b.png'})"
    script = f"const add = (tag) => document.querySelector('ul').innerHTML += `<${{tag}}>a`; {script}"
    assert stage.run(script, "<ul></ul>", v=LIST).value == ["a"]


@pytest.mark.parametrize("turn", ["photo.src = `/${n}.png`", "box.innerHTML = `<img src=/${n}.png onload=later()>`"])
def test_a_slideshow_is_read_at_its_first_slide(stage, turn):
    script = f"let n = 1; window.later = () => setTimeout(() => {{ show(`slide ${{++n}}`); {turn} }}, 2000)"
    markup = "<h1>slide 1</h1><p id=box><img id=photo src=/1.png onload=later()></p>"
    assert stage.run(script, markup).value == "slide 1"


@pytest.mark.parametrize("length", [20, 10**6])
def test_pictures_that_load_one_after_another(stage, length):
    script = f"""let n = 0; (window.next = () => n++ < {length} && document.querySelector('ul')
        .insertAdjacentHTML('beforeend', '<li>a<img src=/photo.png onload=next()>'))()"""
    result = stage.run(script, "<ul></ul>", v=LIST)
    assert (len(result.value), len(result.page.warnings)) == ((20, 0) if length == 20 else (101, 1))


@pytest.mark.parametrize("optional", [False, True])
@pytest.mark.parametrize("next_story", [False, True])
def test_scrolling_takes_no_value_from_the_next_article(stage, optional, next_story):
    more = f"<article>{'<h1>second</h1>' * next_story}<address>Ada</address></article>"
    script = f"""new IntersectionObserver(([seen]) => seen.isIntersecting && !end.firstChild &&
        (end.innerHTML = '{more}')).observe(end)"""
    markup = "<article style='height:3000px'><h1>first</h1></article><div id=end></div>"
    result = stage.run(script, markup, rule={"fields": {"v": "h1", "by": {"css": "address", "optional": optional}}})
    assert (b"Ada" in result.page.body) is not next_story


def test_a_hurried_timer_sends_no_beacon(stage):
    stage.server.json("/collect", 1)
    late = "setTimeout(() => navigator.sendBeacon('/collect') && fetch('/api').then(() => show('real')), 1900)"
    assert stage.run(late).value == "real"
    assert not stage.server.asked("/collect")


def test_a_socket_is_heard_out(stage):
    async def talk(request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        for text in ("hello", "more", "real"):
            await asyncio.sleep(0.1)
            await socket.send_str(text)
        await socket.receive()
        return socket

    stage.server.handle("/socket", talk)
    assert stage.run("new WebSocket(`ws://${location.host}/socket`).onmessage = (e) => show(e.data)").value == "real"


@pytest.mark.parametrize(
    "noise",
    [
        "setInterval(() => { document.title = Date.now() }, 50)",
        "(function draw() { document.title = Math.random(); requestAnimationFrame(draw) })()",
        "setInterval(() => fetch('/api'), 100)",
        "navigator.sendBeacon('/never')",
    ],
)
def test_work_that_never_ends_does_not_hold_a_page_up(stage, noise):
    result = stage.run(f"{noise}; setTimeout(() => show('real'), 700)")
    assert (result.value, result.page.warnings) == ("real", ())


def test_retries_and_polls_reach_the_site_no_sooner_than_the_page_meant(stage):
    replies = iter([(503, ""), (200, "Loading…"), (200, "real")])

    def job(request):
        status, text = next(replies)
        return web.Response(status=status, text=text)

    stage.server.handle("/job", job)
    script = """(async function ask() { const text = await (await fetch('/job')).text();
        show(text); if (text != 'real') setTimeout(ask, 400) })()"""
    result = stage.run(script)
    assert (result.value, result.page.failed_calls) == ("real", ())
    assert min(later.at - earlier.at for earlier, later in pairwise(stage.server.asked("/job"))) > 0.35


@pytest.mark.parametrize("markup", ["<h1></h1>", "<h1>Loading…</h1>"])
def test_a_long_timer_is_run_for_a_missing_value(stage, markup):
    assert stage.run("setTimeout(() => show('real'), 6000); setTimeout(() => show(''), 9000)", markup).value == "real"


def test_a_long_timer_or_a_lazy_part_may_fill_an_empty_list(stage):
    fill = "() => { document.querySelector('ul').innerHTML = '<li>a' }"
    assert stage.run(f"setTimeout({fill}, 4000)", "<ul></ul>", v=LIST).value == ["a"]
    lazy = f"new IntersectionObserver(([e]) => e.isIntersecting && ({fill})()).observe(document.querySelector('ul'))"
    assert stage.run(lazy, "<p style='height: 5000px'></p><ul></ul>", v=LIST).value == ["a"]


UNVEIL = """const unveil = (image) => { image.src = image.dataset.src };
    const check = () => [...document.images].filter((one) => one.y < scrollY + innerHeight).forEach(unveil);"""
LAZY_LOADERS = {
    "observer": """const seen = new IntersectionObserver((all) => all.forEach((one) => one.isIntersecting &&
        unveil(one.target.firstChild))); for (const image of document.images) seen.observe(image.parentNode)""",
    "scroll": "onscroll = check; check()",
    "throttled": """let due; const later = (left) => left ? setTimeout(later, 50, left - 1) : (due = false, check());
        onscroll = () => due || (due = true, later(6)); check()""",
}


def lazy_pictures(stand_in):
    return "".join(f"<p style='height:200px'><img src={stand_in} data-src=/{n}.png></p>" for n in range(45))


@pytest.mark.parametrize("loader", LAZY_LOADERS)
@pytest.mark.parametrize("stand_in", ["/grey.png", "data:,"])
def test_a_lazy_picture_s_stand_in_is_no_value(stage, loader, stand_in):
    pictures = {"css": "img", "attr": "src", "many": True}
    result = stage.run(UNVEIL + LAZY_LOADERS[loader], lazy_pictures(stand_in), v=pictures)
    assert (result.value, result.page.warnings) == ([f"/{n}.png" for n in range(45)], ())


def test_a_stand_in_that_stays_is_warned_of_only_where_it_is_read(stage):
    markup = "<h1>real</h1>" + lazy_pictures("/grey.png")
    assert stage.run("", markup).page.warnings == ()
    [warning] = stage.run("", markup, v={"css": "img", "attr": "src", "type": "url"}).page.warnings
    assert warning.endswith('/grey.png" looks like a placeholder')


def test_an_idle_logout_is_not_brought_about(stage):
    script = "setTimeout(() => { fetch('/logout', {method: 'POST'}); show('bye'); location = '/login' }, 8000)"
    result = stage.run(script, rule={"fields": {"v": "h1", "extra": LIST}})
    assert (result.value, result.page.url) == ("early", f"{stage.server.url}/")
    assert not stage.server.under("/log")


def test_a_toast_is_read_before_it_goes(stage):
    result = stage.run("setTimeout(() => document.querySelector('h1').remove(), 2000)")
    assert result.value == "early"
    assert "timer" in result.page.warnings[0]


def test_a_carousel_gives_its_first_slide(stage):
    result = stage.run("let n = 1; setInterval(() => show(`slide ${n = n % 7 + 1}`), 1900)", "<h1>slide 1</h1>")
    assert (result.value, result.page.warnings) == ("slide 1", ("still changing when it was read: v",))


def test_an_idle_page_with_a_missing_field_is_returned(stage):
    assert stage.run("", v=".absent", timeout=8).found.problems[0].field == "v"


def test_a_request_that_never_answers_is_given_up_with_a_warning(stage):
    result = stage.run("fetch('/never')")
    assert result.value == "early"
    assert "/never" in result.page.warnings[0]


def test_a_timeout_names_what_was_pending(stage):
    with pytest.raises(FetchError, match="/never"):
        stage.run("fetch('/never')", timeout=3)


def test_inspecting_keeps_the_traffic_a_picture_and_the_waits(stage):
    page = stage.run(
        "fetch('/api', {headers: {'X-Token': 'made-up'}}).then(() => setTimeout(show, 500))", inspect=True
    ).page
    assert [(reply.resource, bool(reply.body)) for reply in page.responses] == [("document", True), ("fetch", True)]
    assert page.screenshot.startswith(b"\x89PNG")
    assert "made-up" in page.credentials
    assert any("/api" in text for text in page.waited_for)
