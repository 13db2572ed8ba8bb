"""Random chains of the ways in which a page can wait. The value is real only at a chain's end."""

import json
import random

import pytest

# Each calls `next` when it is done. `n` is its place in the chain.
WAITS = {
    "fetch": "fetch(`/api?${n}`).then((reply) => reply.json()).then(next)",
    "xhr": "const x = new XMLHttpRequest(); x.open('GET', `/api?${n}`); x.onload = next; x.send()",
    "import": "import(`/module.js?${n}`).then(next)",
    "script": "add('script', {src: `/plain.js?${n}`, onload: next})",
    "style": "add('link', {rel: 'stylesheet', href: `/style.css?${n}`, onload: next})",
    "tick": "setTimeout(next)",
    "timer": "setTimeout(next, 400)",
    "frame": "requestAnimationFrame(next)",
    "idle": "requestIdleCallback(next)",
    "port": "const c = new MessageChannel(); c.port1.onmessage = next; c.port2.postMessage(0)",
    "message": "addEventListener('message', next, {once: true}); postMessage(0)",
    "task": "scheduler.postTask(next)",
    "database": "indexedDB.open('shop').onsuccess = next",
    "blob": "new Blob(['x']).text().then(next)",
    "seen": "const o = new IntersectionObserver(() => { o.disconnect(); next() }); o.observe(document.body)",
    "sized": "const o = new ResizeObserver(() => { o.disconnect(); next() }); o.observe(document.body)",
    "animation": "document.body.animate({opacity: [0, 1]}, 300).onfinish = next",
    "iframe": "add('iframe', {src: `/inner?${n}`, onload: next})",
    "lock": "navigator.locks.request('session', next)",
    "storage": "navigator.storage.estimate().then(() => cookieStore.get('id')).then(() => caches.keys()).then(next)",
    "permission": "navigator.permissions.query({name: 'geolocation'}).then(next)",
    "position": "navigator.geolocation.getCurrentPosition(next, next)",
    "font": "new FontFace('Shop', 'url(/shop.woff2)').load().then(next, next)",
    "picture": "Object.assign(document.createElement('img'), {onload: next, src: '/photo.png'})",
    "shown picture": "add('img', {onload: next, src: '/photo.png'})",
    "no-cors": "fetch(`/api?${n}`, {mode: 'no-cors'}).then((reply) => reply.json()).then(next)",
    "broadcast": "(window.ear = new BroadcastChannel(n)).onmessage = next; new BroadcastChannel(n).postMessage(0)",
    "decoding": "Object.assign(new Image(), {src: '/photo.png'}).decode().then(next)",
    "blob module": "import(URL.createObjectURL(new Blob(['0'], {type: 'text/javascript'}))).then(next)",
    "hash": "addEventListener('hashchange', next, {once: true}); location.hash = `at${n}`",
}
FILES = {
    "/module.js": ("import '/plain.js'", "text/javascript"),
    "/plain.js": ("0", "text/javascript"),
    "/style.css": ("p {}", "text/css"),
    "/inner": ("<p>", "text/html"),
}


def script_for(chain):
    waits = ", ".join(f"(next, n) => {{ {WAITS[name]} }}" for name in chain)
    return f"""(async () => {{
        const add = (tag, properties) => document.body.append(Object.assign(document.createElement(tag), properties));
        for (const [n, wait] of [{waits}].entries()) await new Promise((next) => wait(next, n));
        show({json.dumps(" ".join(chain))});
    }})()"""


def chains(seed, count):
    chance = random.Random(seed)
    return [chance.choices(list(WAITS), k=chance.randint(2, 7)) for _ in range(count)]


@pytest.mark.parametrize(
    ("cache", "noise"),
    [("max-age=600", ""), ("no-store", ""), ("no-store", "setInterval(() => { document.title = Date.now() }, 100);")],
    ids=["cached", "not cached", "beside a clock"],
)
def test_any_chain_is_waited_for_to_its_end(stage, cache, noise):
    for path, (content, media_type) in FILES.items():
        stage.server.file(path, content, media_type, headers={"Cache-Control": cache})
    for number, chain in enumerate(chains(cache + noise, 12)):
        stage.serve(f"/{number}", "<h1>early</h1>", noise + script_for(chain))
        assert stage.get(f"/{number}").value == " ".join(chain)
