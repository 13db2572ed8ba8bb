// Timers that can be run ahead of time, and clocks that move along with them.

const clock = {
  ahead: 0,
  parked: null, // While the page is parked, the callbacks that fell due.
  running: null, // The timer whose callback is on the stack.
  early: false, // That timer was not due yet.
  now: () => real.now() + clock.ahead,
};
const timers = new Map();
const frames = new Map();

const NativeDate = Date;
const dateNow = Date.now;
const dateShift = settings.now ? settings.now - dateNow() : 0;
const today = () => dateNow() + dateShift + Math.ceil(clock.ahead);
hook(Date, "now", today);
Date.prototype.constructor = window.Date = new Proxy(NativeDate, {
  construct: (target, given, newTarget) => Reflect.construct(target, given.length ? given : [today()], newTarget),
  apply: () => new NativeDate(today()).toString(),
});
hook(Performance.prototype, "now", clock.now);
// Vue ignores an event that seems older than its listener.
hookAccessor(Event.prototype, "timeStamp", "get", (get, event) => get.call(event) + clock.ahead);

const unlessParked = (action) => (clock.parked ? clock.parked.push(action) : action());

function unpark() {
  const due = clock.parked ?? [];
  clock.parked = null;
  for (const action of due) real.setTimeout(action);
}

// The browser's own timer stays on real time, so hurrying others never brings a time-out or an idle logout nearer.
function arm(timer) {
  const round = ++timer.round;
  timer.due = clock.now() + timer.delay;
  timer.handle = real.setTimeout(() => unlessParked(() => timer.round === round && run(timer)), timer.delay);
}

function disarm(id) {
  const timer = timers.get(+id);
  if (!timer) return;
  timer.round++;
  real.clearTimeout(timer.handle);
  timers.delete(timer.id);
}

function run(timer) {
  real.clearTimeout(timer.handle);
  // Capped, since callbacks that we do not see inherit it.
  state.depth = timer.depth = Math.min(timer.depth + 1, 2 * NOISE);
  if (timer.repeats) arm(timer);
  else disarm(timer.id);
  clock.running = timer;
  try {
    if (typeof timer.callback === "function") timer.callback.apply(window, timer.given);
    else (0, eval)(String(timer.callback));
  } catch (error) {
    reportError(error);
  }
  clock.running = null;
  stir();
}

const schedule = (repeats) => (_, __, [callback, delay, ...given]) => {
  const timer = { callback, given, repeats, delay: Math.max(delay | 0, 0), depth: state.depth, era: state.era, round: 0 };
  arm(timer);
  timers.set((timer.id = timer.handle), timer);
  return timer.id;
};
hook(window, "setTimeout", schedule(false));
hook(window, "setInterval", schedule(true));
for (const name of ["clearTimeout", "clearInterval"]) hook(window, name, (_, __, [id]) => disarm(id));

function earliest(eligible) {
  let first = null;
  for (const timer of timers.values()) {
    if (!timer.polls && eligible(timer) && (!first || timer.due < first.due)) first = timer;
  }
  return first;
}

// Returns how far the clock moved.
function hurry(timer) {
  const jump = Math.max(timer.due - clock.now(), 0);
  clock.ahead += jump;
  clock.early = jump > 0;
  run(timer);
  clock.early = false;
  return jump;
}

function hookFrameCallback(request, cancel, argument) {
  hook(window, request, (native, _, [callback, ...rest]) => {
    if (typeof callback !== "function") return native.call(window, callback);
    const item = start("task", request, { depth: state.depth + 1, noise: state.depth >= NOISE, era: state.era });
    const call = (given) => {
      if (!frames.delete(request + id)) return;
      finish(item);
      callback(argument(given));
    };
    const id = native.call(window, (given) => unlessParked(() => call(given)), ...rest);
    frames.set(request + id, item);
    return id;
  });
  hook(window, cancel, (native, _, [id]) => {
    work.delete(frames.get(request + id));
    frames.delete(request + id);
    native.call(window, id);
    stir();
  });
}
hookFrameCallback("requestAnimationFrame", "cancelAnimationFrame", (time) => time + clock.ahead);
hookFrameCallback("requestIdleCallback", "cancelIdleCallback", (deadline) => deadline);
