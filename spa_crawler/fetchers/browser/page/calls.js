// Requests, and the channels over which data may keep coming: sockets, streams and workers.

const TRACKER_HOST = new RegExp(settings.trackerHost);
const isTracker = (url) => TRACKER_HOST.test(url.hostname) && !TRACKER_HOST.test(location.hostname);
const TRACKER_PATH = new RegExp(settings.trackerPath);
const SIGN_OUT = /(log|sign)[-_]?(out|off)/i;
const CACHE_BUSTER = /\d{10,}|0\.\d{6,}/g;

const calls = {
  byEndpoint: new Map(),
  succeeded: new Map(),
  answered: new Set(),
  polls: 0,
  pollsDone: 0,
  heardAt: -Infinity,
  longestGap: 0,
  holdWrites: false,
};

function forgetCalls() {
  calls.byEndpoint.clear();
  calls.succeeded.clear();
}

function parse(address) {
  try {
    return new URL(address, document.baseURI);
  } catch {
    return null;
  }
}

const nameOf = (verb, url) => `${verb} ${url.host}${url.pathname.replace(/[^/]*\d[^/]*/g, "*")}`;

// Returns the work item, or null for a call that is nothing to us. `hold` keeps a repeated call from reaching the
// site sooner than it would have with no timer hurried.
function beginCall(method, address, body) {
  const url = parse(address);
  if (!url || isTracker(url)) return null;
  const name = nameOf(method, url);
  const endpoint = method + url.host + url.pathname;
  const call = (endpoint + url.search + (typeof body === "string" ? body.slice(0, 2000) : "")).replace(CACHE_BUSTER, "");
  const now = real.now();
  const last = calls.byEndpoint.get(endpoint);
  const unsafe =
    (calls.holdWrites && method !== "GET") || (clock.running?.delay > settings.shortMs && SIGN_OUT.test(url.pathname));
  const sendAt = unsafe ? now + 10_000 : last ? Math.max(now, last.sendAt + clock.now() - last.askedAt) : now;
  const seen = { sendAt, askedAt: clock.now(), first: last?.first ?? now, count: (last?.count ?? 0) + 1 };
  calls.byEndpoint.set(endpoint, seen);

  const timed = state.depth > 0;
  const repeats = calls.succeeded.get(call) ?? 0;
  const poll =
    last &&
    (state.depth > NOISE ||
      repeats >= (timed ? 1 : 3) ||
      (timed && TRACKER_PATH.test(url.pathname)) ||
      (seen.count > NOISE && now - seen.first > 5000));
  if (poll) calls.polls++;
  if (poll && clock.running) clock.running.polls = true;
  const depth = poll ? NOISE : last ? state.depth : 0;
  return start("request", name, { call, poll, noise: poll || unsafe, depth, since: sendAt, hold: sendAt - now });
}

function endCall(item, status) {
  if (status && status < 400) calls.succeeded.set(item.call, (calls.succeeded.get(item.call) ?? 0) + 1);
  if (status && !item.overdue) calls.answered.add(item.name);
  if (item.poll) calls.pollsDone++;
  finish(item);
}

const sources = new WeakMap(); // From a response, and from its stream, to the call that gave it.

hook(window, "fetch", (native, self, given) => {
  const [input, init] = given;
  const request = input instanceof Request ? input : null;
  const method = String(init?.method ?? request?.method ?? "GET").toUpperCase();
  const address = request?.url ?? input;
  const opaque = (init?.mode ?? request?.mode) === "no-cors" && parse(address)?.origin !== location.origin;
  const item = opaque || (init?.keepalive && method !== "GET") ? null : beginCall(method, address, init?.body);
  const send = () => Reflect.apply(native, self, given);
  if (!item) return send();
  const reply = item.hold > 5 ? real.then.call(sleep(item.hold), () => new real.Promise(unlessParked)).then(send) : send();
  return real.then.call(
    reply,
    (response) => {
      sources.set(response, item);
      endCall(item, response.status);
      return response;
    },
    (error) => {
      endCall(item, 0);
      throw error;
    },
  );
});

for (const method of ["json", "text", "arrayBuffer", "blob", "bytes", "formData"]) {
  hook(Response.prototype, method, (native, response, given) => {
    const { name = "a reply", noise, depth = state.depth } = sources.get(response) ?? {};
    return finishWith(start("request", `the body of ${name}`, { noise, depth }), Reflect.apply(native, response, given));
  });
}

// No page can see what becomes of a beacon, and one from a hurried timer would report time that nobody spent.
hook(Navigator.prototype, "sendBeacon", (native, self, given) => clock.early || Reflect.apply(native, self, given));

const opened = new WeakMap();
hook(XMLHttpRequest.prototype, "open", (native, request, given) => {
  finish(opened.get(request)?.item);
  opened.set(request, { method: String(given[0]).toUpperCase(), address: given[1], sync: given.length > 2 && !given[2] });
  return Reflect.apply(native, request, given);
});
hook(XMLHttpRequest.prototype, "abort", (native, request) => {
  finish(opened.get(request)?.item);
  opened.delete(request);
  return native.call(request);
});
hook(XMLHttpRequest.prototype, "send", (native, request, given) => {
  const call = opened.get(request);
  const send = () => Reflect.apply(native, request, given);
  const item = call && !call.sync && !call.item && (call.item = beginCall(call.method, call.address, given[0]));
  if (!item) return send();
  const ended = () => {
    if (request.readyState !== 4) return;
    request.removeEventListener("readystatechange", ended, true);
    endCall(item, request.status);
  };
  on(request, "readystatechange", ended, true); // Capturing puts it ahead of the page's own listeners.
  if (item.hold <= 5) return send();
  real.setTimeout(() => unlessParked(() => opened.get(request) === call && send()), item.hold);
});

// A channel is waited for when it opens and whenever the page asks it something, until it next speaks.
const channels = new WeakMap();

function heard(channel) {
  const now = real.now();
  if (channel.heardAt) calls.longestGap = Math.max(calls.longestGap, now - channel.heardAt);
  calls.heardAt = channel.heardAt = now;
  calls.answered.add(channel.name);
  if (channel.item) quieten(channel);
  else stir();
}

function quieten(channel) {
  finish(channel.item);
  channel.item = null;
}

function expect(channel, kind = "channel") {
  if (!channel || (channel.heardAt && state.depth >= NOISE)) return;
  work.delete(channel.item);
  channel.item = start(kind, channel.name);
}

function watchChannel(source, name, kind) {
  const channel = { name };
  channels.set(source, channel);
  on(source, "message", () => heard(channel));
  on(source, "open", () => channel.item && expect(channel));
  for (const type of ["error", "close"]) on(source, type, () => quieten(channel));
  if (kind) expect(channel, kind);
}

for (const type of ["WebSocket", "EventSource"]) {
  hookClass(type, (source) => {
    const url = new URL(source.url);
    if (!isTracker(url)) watchChannel(source, nameOf(type, url), type === "WebSocket" ? "request" : "channel");
  });
}
hookClass("Worker", (worker) => watchChannel(worker, "a worker", "channel"));
hookClass("SharedWorker", (worker) => watchChannel(worker.port, "a shared worker", "channel"));

const asking = (native, source, given) => (expect(channels.get(source)), Reflect.apply(native, source, given));
const closing = (native, source, given) => (quieten(channels.get(source) ?? {}), Reflect.apply(native, source, given));
hook(WebSocket.prototype, "send", asking);
hook(Worker.prototype, "postMessage", asking);
hook(Worker.prototype, "terminate", closing);
hook(EventSource.prototype, "close", closing);

// An event stream may name its events as it likes.
const listenToStream = (native, source, given) => {
  const channel = channels.get(source);
  if (channel && !["open", "error", "message"].includes(given[0])) on(source, given[0], () => heard(channel));
  return Reflect.apply(native, source, given);
};
EventSource.prototype.addEventListener = new Proxy(real.listen, { apply: listenToStream });

// A reply that is read piece by piece is waited for to its end, like any other.
hookAccessor(Response.prototype, "body", "get", (get, response) => {
  const stream = get.call(response);
  if (stream && sources.has(response)) sources.set(stream, sources.get(response));
  return stream;
});

const inherit = (native, from, given) => {
  const made = Reflect.apply(native, from, given);
  if (sources.has(from)) for (const part of [made].flat()) sources.set(part, sources.get(from));
  return made;
};
hook(Response.prototype, "clone", inherit);
for (const method of ["getReader", "pipeThrough", "tee"]) hook(ReadableStream.prototype, method, inherit);

function reading(source, promise) {
  if (!source) return promise;
  const { name, noise, depth, since } = source;
  return finishWith(start("request", `the stream of ${name}`, { noise, depth, since }), promise);
}
const read = (native, from, given) => reading(sources.get(from), Reflect.apply(native, from, given));
hook(ReadableStreamDefaultReader.prototype, "read", read);
hook(ReadableStream.prototype, "pipeTo", read);
for (const method of ["values", Symbol.asyncIterator]) {
  hook(ReadableStream.prototype, method, (...call) => {
    const iterator = inherit(...call);
    hook(iterator, "next", read);
    return iterator;
  });
}
