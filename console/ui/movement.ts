// When each button last came to where it is on the screen. A mouse tells of a button that slides under it, but a finger
// that is on its way down does not, so on a touch screen the buttons are measured whenever the page changes.

const places = new Map<HTMLElement, { top: number; left: number; since: number }>();

/** Less than this leaves a finger on the button that it was aimed at. */
const SLACK_PX = 8;

function measure(isScrolling: boolean): void {
  for (const [button, last] of places) {
    const { top, left } = button.getBoundingClientRect();
    const hasMoved = !isScrolling && Math.hypot(top - last.top, left - last.left) > SLACK_PX;
    places.set(button, { top, left, since: hasMoved ? performance.now() : last.since });
  }
}

if (navigator.maxTouchPoints > 0) {
  const changes = { subtree: true, childList: true, characterData: true, attributes: true };
  new MutationObserver(() => measure(false)).observe(document.body, changes);
  addEventListener("scroll", () => measure(true), { capture: true, passive: true });
}

/** Follows a button from when it appears. It returns the function that stops doing so. */
export function followMovement(button: HTMLElement): () => void {
  places.set(button, { top: 0, left: 0, since: performance.now() });
  return () => places.delete(button);
}

export function stillSince(button: HTMLElement): number {
  return places.get(button)?.since ?? 0;
}
