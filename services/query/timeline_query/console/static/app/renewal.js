// Asking the page that frames the embedded view for a new token, while requests wait for it.

const MAX_ASKS = 5;
/** The host is asked again so long after each ask: first after a second, and then after twice as long each time. */
const FIRST_WAIT_MILLISECONDS = 1000;

/** `onDelay` hears that the first ask has brought no token that works, and `onGiveUp` that none of them has. */
export function renewal({ onDelay, onGiveUp }) {
  let [asks, timer, waiting] = [0, null, null];
  const askHost = () => parent.postMessage({ type: "timeline:token-needed" }, "*");

  function askAgain() {
    if (asks === MAX_ASKS) return giveUp();
    if (asks > 0) onDelay();
    askHost();
    timer = setTimeout(askAgain, FIRST_WAIT_MILLISECONDS * 2 ** asks++);
  }

  /** Starts asking, unless that has begun. A host whose token route fails may never answer, so time alone drives it. */
  function start() {
    if (waiting) return;
    waiting = Promise.withResolvers();
    waiting.promise.catch(() => {}); // It may be that no request waits.
    askAgain();
  }

  /** Resolves when a token that works has come. */
  function wait(signal) {
    signal?.throwIfAborted();
    start();
    const aborted = new Promise((_, reject) => signal?.addEventListener("abort", () => reject(signal.reason)));
    return Promise.race([waiting.promise, aborted]);
  }

  function giveUp() {
    timer = null;
    waiting.reject(new DOMException("The view has lost its token.", "AbortError"));
    onGiveUp();
  }

  function succeed() {
    clearTimeout(timer);
    waiting?.resolve();
    [asks, waiting] = [0, null];
  }

  return { askHost, start, wait, succeed, isWaiting: () => Boolean(waiting), hasGivenUp: () => Boolean(waiting) && timer === null };
}
