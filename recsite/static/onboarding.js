// Keeps the keyboard focus in the same slot when a rated or skipped film is replaced.

let focusedSlotIndex = -1;
const getSlots = () => [...document.querySelectorAll(".slot")];

document.addEventListener("focusin", ({ target }) => {
  if (!target.closest("#notices")) focusedSlotIndex = getSlots().indexOf(target.closest(".slot"));
});
document.addEventListener("htmx:afterSettle", () => {
  if (document.activeElement !== document.body) return;
  getSlots()[focusedSlotIndex]?.querySelector("h3 a").focus({ preventScroll: true });
});

// Undo's hx-target has been removed from the DOM. The grid's refresh restores that card, so Undo swaps nothing.
document.addEventListener("click", ({ target }) => {
  if (!target.matches("#notices [hx-target]") || document.querySelector(target.getAttribute("hx-target"))) return;
  target.removeAttribute("hx-target");
  target.setAttribute("hx-swap", "none");
}, { capture: true });
