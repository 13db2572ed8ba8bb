// What Python calls. `settle` returns when the page has nothing left to do, or after a second with what is pending.

const SLICE_MS = 1000;
const FREE_JUMP_MS = 50; // Python sees script loads, which we cannot; a longer jump waits for its word.
const GRANTED_JUMP_MS = 250;
const MOST_ANIMATION_ROUNDS = 8;
const MOST_SIGHTS = 30;
const THROTTLE_MS = 500;
const PATIENCE_MS = { document: Infinity, request: settings.cutOffMs, task: settings.cutOffMs, channel: 3000 };

const MODULES = "script[type=module], link[rel=modulepreload]";

const seen = { waited: new Set(), dom: null, events: -1, animationRounds: 0, used: false, rested: false };

const isShort = (timer) => timer.delay <= settings.shortMs;
const isNoise = (timer) => timer.depth >= NOISE;

// Sorts the open work into what is still waited for and what is not.
function review({ ignore, patient }) {
  const found = { pending: [], overdue: [], silent: [], ignored: [] };
  const now = real.now();
  for (const item of work) {
    if (item.noise) continue;
    const patience = patient && item.kind === "channel" ? settings.cutOffMs : PATIENCE_MS[item.kind];
    item.overdue = now - item.since > patience;
    if (item.overdue) found[item.kind === "channel" ? "silent" : "overdue"].push(item.name);
    else found[!patient && ignore.includes(item.name) ? "ignored" : "pending"].push(item.name);
  }
  return found;
}

// Run what recurs for a while, at speed, to show whether it leads anywhere.
async function lookAhead(options) {
  const end = clock.now() + settings.lookMs;
  const giveUp = real.now() + SLICE_MS;
  while (clock.now() < end && real.now() < giveUp && !review(options).pending.length) {
    const animating = frames.size > 0;
    const stop = animating ? Math.min(end, clock.now() + settings.lookMs / 8) : end;
    const timer = earliest((one) => isShort(one) && one.due <= stop);
    if (timer) {
      hurry(timer);
      await turn();
    } else if (animating) {
      clock.ahead += Math.max(stop - clock.now(), 0);
      await drawn(1);
    } else break;
    if (timer && animating && clock.now() % 250 < timer.delay) await drawn(1);
  }
}

// Polls and channels cannot be hurried: wait for the next poll's reply, and for longer than the channels have paused.
async function watch() {
  const began = real.now();
  const { pollsDone } = calls;
  const pause = calls.heardAt > -Infinity ? Math.min(Math.max(1000, 1.5 * calls.longestGap), 3000) : 0;
  while (real.now() - began < (calls.polls && calls.pollsDone === pollsDone ? 2 * settings.shortMs : pause)) await sleep(25);
}

// Bring into view what the page draws only once it is seen.
async function reveal({ guess }) {
  let left = MOST_SIGHTS;
  for (const target of [...sight.targets]) {
    if (left || guess) sight.targets.delete(target);
    if (!left || !target.isConnected || target.getBoundingClientRect().top < innerHeight) continue;
    left--;
    target.scrollIntoView({ block: "center", behavior: "instant" });
    await drawn(2);
  }
}

async function quiet(options) {
  const giveUp = real.now() + SLICE_MS;
  const reach = options.long ? settings.cutOffMs : settings.shortMs;
  const eligible = (timer) =>
    options.timers !== false && !isNoise(timer) && timer.delay <= reach && (isShort(timer) || timer.era >= moves.oldEra);
  let allowance = options.hurry ? Infinity : FREE_JUMP_MS;
  for (;;) {
    const found = review(options);
    const left = giveUp - real.now();
    if (left <= 0) return { ...found, busy: true };
    if (found.pending.length) {
      for (const name of found.pending) seen.waited.add(name);
      await stirred(left);
      await turn();
      continue;
    }
    // A script runs in a task that we do not see, and may start anything there.
    const arrived = countArrivals();
    const resumed = () => loadImages() || countArrivals() > arrived || review(options).pending.length > 0;
    loadImages();
    await drained();
    if (resumed()) continue;
    if ((sight.fresh || seen.events !== state.events) && !(earliest(eligible)?.due - clock.now() <= FREE_JUMP_MS)) {
      sight.fresh = false;
      // Observers report after a frame, and Chromium may put a module off until one is drawn.
      const count = sight.observed ? 2 : document.querySelector(MODULES) ? 1 : 0;
      if (count) await drawn(count), await drained();
      if (resumed() || (sight.fresh && seen.animationRounds++ < MOST_ANIMATION_ROUNDS)) continue;
      seen.events = state.events;
    }
    const timer = earliest(eligible);
    if (timer) {
      if (timer.due - clock.now() > allowance) return { ...found, timer: timer.delay };
      const jump = hurry(timer);
      allowance = Math.max((allowance === Infinity ? GRANTED_JUMP_MS : allowance) - jump, 0);
    } else if (seen.animationRounds < MOST_ANIMATION_ROUNDS && endAnimations()) {
      seen.animationRounds++;
      await drawn(1);
    } else {
      const target = refreshTarget(options.refresh, reach);
      if (!target) return found;
      moves.refreshed = true;
      location.replace(target);
    }
  }
}

function begin() {
  state.era++;
  state.depth = seen.animationRounds = images.rounds = 0;
  seen.rested = false;
  forgetCalls();
  // A throttle answers the action from a timer that it had already set.
  for (const timer of timers.values()) if (!timer.repeats && timer.delay <= THROTTLE_MS) timer.era = state.era;
}

function noise() {
  const items = [...timers.values()].filter((timer) => isShort(timer) && isNoise(timer));
  items.push(...frames.values());
  return { noisy: items.length > 0, newNoise: items.some((item) => item.era === state.era) };
}

function leads() {
  const later = (timer) => !isNoise(timer) && timer.delay <= settings.cutOffMs && timer.era >= moves.oldEra;
  return Boolean(sight.targets.size || earliest(later) || refreshTarget(null, settings.cutOffMs));
}

// `snapshot` gives the DOM as text. It is sent only if Python does not have it yet.
async function settle(options, snapshot) {
  if (options.fresh && seen.used) return { stale: true };
  seen.used = true;
  unpark();
  calls.holdWrites = Boolean(options.guess);
  if (options.route) begin(), route(options.route);
  if (options.screen >= 0) scrollTo({ top: options.screen * innerHeight, behavior: "instant" });
  if (options.draw) await drawn(sight.observed ? 2 : 1);
  if (options.acted && seen.rested) forgetCalls(); // The action was a script's, and raised no event.
  seen.rested = false;
  if (options.reveal) await reveal(options);
  if (options.look) await lookAhead(options);
  if (options.watch) await watch();
  const report = await quiet(options);
  Object.assign(report, noise(), {
    url: location.href,
    ahead: clock.ahead,
    answered: [...calls.answered],
    waited: [...seen.waited],
    live: calls.polls > 0 || real.now() - calls.heardAt < PATIENCE_MS.channel,
    leads: leads(),
    endlessImages: images.endless,
    scrolls: noticesScrolling(),
    screens: options.measure && [scrollY, document.scrollingElement?.scrollHeight ?? 0].map((y) => y / innerHeight),
    bytes: performance.getEntriesByType("navigation")[0]?.decodedBodySize ?? 0,
  });
  seen.waited.clear();
  calls.answered.clear();
  if (report.busy) return report;
  seen.rested = true;
  report.ran = arrivals.splice(0);
  if (options.text) report.text = hash(document.body?.textContent ?? "");
  if (snapshot && !(report.timer < settings.toastMs)) {
    const dom = snapshot();
    report.viewed = true;
    if (dom !== seen.dom || options.resend) report.dom = seen.dom = dom;
  }
  if (options.park) {
    clock.parked = [];
    on(window, "pagehide", tidyUp);
  }
  return report;
}

function hash(text) {
  let sum = 0;
  for (let at = 0; at < text.length; at++) sum = (sum * 31 + text.charCodeAt(at)) | 0;
  return sum;
}

// A user's action begins new work, whatever was recurring before it.
for (const type of ["click", "input", "keydown", "mouseover", "scroll"]) {
  on(window, type, () => seen.rested && !clock.running && begin(), true);
}

function catchMoves(catching) {
  const { caught } = moves;
  unpark();
  moves.caught = catching ? [] : null;
  return caught ?? [];
}

Object.defineProperty(window, Symbol.for("spa-crawler.page"), { value: { settle, stay, catchMoves } });
