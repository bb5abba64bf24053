// Schedules rendering. All state changes within one microtask cause a single render.

/** @type {(() => void) | undefined} */
let renderer;
let isScheduled = false;

/** @param {() => void} render Renders the whole page from the current state. */
export function setRenderer(render) {
  renderer = render;
}

export function requestRender() {
  if (isScheduled) return;
  isScheduled = true;
  queueMicrotask(() => {
    isScheduled = false;
    renderer?.();
  });
}
