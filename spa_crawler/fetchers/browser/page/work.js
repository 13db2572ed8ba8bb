// The ledger of what a page is waiting for. The files of this folder run in one scope, ahead of the page's own scripts.

// Work this many timers away from a load, an action or a new request is taken to recur for ever.
const NOISE = 4;

const real = {
  setTimeout: setTimeout.bind(window),
  clearTimeout: clearTimeout.bind(window),
  requestAnimationFrame: requestAnimationFrame.bind(window),
  now: performance.now.bind(performance),
  Promise,
  then: Promise.prototype.then,
  post: MessagePort.prototype.postMessage,
  listen: EventTarget.prototype.addEventListener,
};

const work = new Set();
const state = {
  depth: 0, // Of the code that is running, which passes it on to the work that it starts.
  events: 0, // Goes up with everything that may have changed the page.
  era: 0, // Goes up with each action and route change.
  wake: null,
};

function stir() {
  state.events++;
  state.wake?.();
}

// `kind` is "request" or "channel" for what the network may never answer, "task" for what the browser does itself.
function start(kind, name, more) {
  const item = { kind, name, depth: state.depth, since: real.now(), ...more };
  work.add(item);
  if (kind === "request" && more && !item.noise) lend(item);
  return item;
}

function finish(item) {
  if (!item) return;
  work.delete(item);
  giveBack(item);
  state.depth = item.depth;
  stir();
}

function finishWith(item, promise) {
  const done = () => finish(item);
  real.then.call(promise, done, done);
  return promise;
}

const on = (target, type, listener, options) => real.listen.call(target, type, listener, options);

// A proxy keeps a built-in's name, length and look of native code, which libraries test before they use it.
function hook(owner, name, apply) {
  if (owner?.[name]) owner[name] = new Proxy(owner[name], { apply });
}

function hookAccessor(owner, name, side, apply) {
  const accessor = Object.getOwnPropertyDescriptor(owner, name);
  hook(accessor, side, apply);
  Object.defineProperty(owner, name, accessor);
}

// From a type of event to what is told of each listener for it that the page adds.
const listeners = new Map();
hook(EventTarget.prototype, "addEventListener", (native, target, given) => {
  listeners.get(given[0])?.(target, given[2]);
  return Reflect.apply(native, target, given);
});

function hookClass(name, created) {
  const Native = window[name];
  if (!Native) return;
  const construct = (target, given, newTarget) => {
    const made = Reflect.construct(target, given, newTarget);
    created(made, given);
    return made;
  };
  Native.prototype.constructor = window[name] = new Proxy(Native, { construct });
}

// The next task, without the delay that nested timeouts get.
const turns = { channel: new MessageChannel(), waiting: [] };
turns.channel.port1.onmessage = () => turns.waiting.shift()();

const turn = () =>
  new real.Promise((resolve) => {
    turns.waiting.push(resolve);
    real.post.call(turns.channel.port2, 0);
  });

// Unlike a turn, this comes after the browser's own queued tasks, such as running a module that it already has.
const postTask = window.scheduler?.postTask.bind(scheduler);
const drained = () =>
  postTask
    ? new real.Promise((resolve) => {
        postTask(resolve, { priority: "background" });
        real.setTimeout(resolve, 250);
      })
    : turn();

const sleep = (ms) => new real.Promise((resolve) => real.setTimeout(resolve, ms));

function stirred(ms) {
  return new real.Promise((resolve) => {
    const timer = real.setTimeout(resolve, ms);
    state.wake = () => {
      state.wake = null;
      real.clearTimeout(timer);
      resolve();
    };
  });
}

// Frames that are out of sight are not drawn, hence the time limit.
async function drawn(count) {
  while (count--) {
    await new real.Promise((resolve) => {
      real.requestAnimationFrame(resolve);
      real.setTimeout(resolve, 250);
    });
  }
  await turn();
}
