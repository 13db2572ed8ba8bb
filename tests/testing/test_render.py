import itertools
import json
from datetime import datetime

import pytest
from aiohttp import web

from spa_crawler.model import Exchange
from spa_crawler.testing.playback import Playback

APP = """
const show = (id, text) => { document.getElementById(id).textContent = text };
const get = (url, options) => fetch(url, options).then((reply) => reply.json());
const post = (n) => get("/post", {method: "POST", body: JSON.stringify({n, sent: Date.now()})});
const page = (n) => get(`/list?page=${n}&t=${Date.now()}&r=${Math.random()}`);
(async () => {
  show("year", new Date().getUTCFullYear());
  show("calls", [await page(2), await page(1), await post(2), await post(1), await get("/next"), await get("/next")]);
})();
"""
PAGE = """<p id=year></p><p id=calls></p><script src="/app.js"></script>
<button onclick="this.outerHTML = '<p id=more>opened</p>'">More</button>"""


def test_traffic_replays_at_the_time_of_recording_and_nothing_gets_out(project, server):
    async def post(request):
        return web.json_response(f"post {(await request.json())['n']}")

    turns = itertools.count(1)
    server.html("/", PAGE)
    server.file("/app.js", APP, "text/javascript")
    server.handle("/list", lambda request: web.json_response(f"page {request.query['page']}"))
    server.handle("/next", lambda request: web.json_response(next(turns)))
    server.handle("/post", post)
    fields = {"year": "#year", "calls": "#calls", "more": {"css": "#more", "optional": True}}
    escape = f"fetch('{server.url}/out').catch(() => {{}}); new WebSocket('ws://127.0.0.1:{server.port}/out'); 0"
    project.write(server.url, {"steps": [{"click": "button"}], "fields": fields})
    case = project.record(f"{server.url}/")
    assert project.expected("index")["records"][0]["calls"] == "page 2,page 1,post 2,post 1,1,2"
    manifest = json.loads((case / "fixture.json").read_bytes())
    year = datetime.fromisoformat(manifest["recorded"]).year
    (case / "fixture.json").write_text(json.dumps(manifest | {"recorded": "2011-06-01T12:00:00Z"}))
    project.write(server.url, {"steps": [{"script": escape}], "fields": fields})
    server.seen.clear()
    result = project.test("--render", "--update")
    changes = [line.replace(" ", "") for line in result.stdout.splitlines() if line[:2] in ("- ", "+ ")]
    assert sorted(changes) == ['+"more":null,', '+"year":"2011",', '-"more":"opened",', f'-"year":"{year}",']
    assert server.seen == []
    assert project.faults() == []


def test_a_frame_and_its_bundle(project, server):
    server.file("/app.js", "document.querySelector('h1').textContent = 'Inside'", "text/javascript")
    server.html("/inner", '<h1></h1><script src="/app.js"></script>')
    for path in ("/a", "/b"):
        server.html(path, '<h1>Outside</h1><iframe id="shop" src="/inner"></iframe>')
    project.write(server.url, {"frame": "#shop", "fields": {"name": "h1"}})
    project.record(f"{server.url}/a", f"{server.url}/b")
    assert project.expected("a")["records"][0]["name"] == "Inside"
    assert project.everything().count(b"textContent = 'Inside'") == 1
    assert project.faults() == []
    project.edit("#shop", "#other")
    assert any("#other" in fault for fault in project.faults())


@pytest.mark.parametrize(
    ("recorded", "asked", "fits"),
    [
        ("?page=1&_=1700000000000", "?_=1700000000093&page=1", True),
        ("?1700000000000", "?1700000000093", True),
        ("?k=0.5812093311", "?k=0.0012837711", True),
        ("?v=k3j2h4g5f6", "?v=9d8s7a6p5o", True),
        ("?r=5831", "?r=207", True),
        ("?call=0b9e4c1e-52a1-4d0c-9f57-0f3c8a7d1e22", "?call=7c1d2e3f-aa01-4b6e-8d11-5e2f9b0c4d33", True),
        ("/1700000000000/list", "/1700000000093/list", True),
        ("?page=1", "?page=1&nocache=7", True),
        ("?page=1&t=1700000000000", "?page=2&t=1700000000000", False),
        ("?t=1", "?t=2", False),
        ("?offset=1000000", "?offset=2000000", False),
        ("?item=90000001", "?item=90000002", False),
        ("?sort=name", "?sort=price", False),
        ("?page=1", "?page=1&colour=red", False),
        ("/1", "/2", False),
    ],
)
def test_only_what_varies_by_chance_is_tolerated(recorded, asked, fits):
    base = "https://shop.example/api"
    traffic = [Exchange(f"{base}/ids", 200, body=b"[90000001, 90000002]"), Exchange(base + recorded, 200)]
    playback = Playback(traffic)
    assert (playback.answer("GET", base + asked, b"") is traffic[1]) == fits
    assert playback.missed == ([] if fits else [f"GET {base}{asked}"])
