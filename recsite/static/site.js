// Progressive enhancement: keyboard shortcuts for rating, focus restoration after an htmx swap, and error notices.

const getStarButtons = (element) => [...element.querySelectorAll("[name=stars]")];

// Roving tabindex: each row of stars has one tab stop instead of ten, and the arrow keys move within it.
htmx.onLoad((root) => {
  for (const form of root.querySelectorAll(".stars")) {
    const stars = getStarButtons(form);
    const tabStop = form.querySelector("[aria-pressed]") ?? stars[5];
    for (const star of stars) star.tabIndex = star === tabStop ? 0 : -1;
  }
});

// On a card, 1 to 5 rate the film; on its stars, the arrow keys move the focus by half a star.
document.addEventListener("keydown", (event) => {
  const card = event.target.closest("[data-film], .controls");
  if (!card || event.altKey || event.ctrlKey || event.metaKey) return;
  const stars = getStarButtons(card);
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (/^[1-5]$/.test(event.key)) {
    if (event.repeat) return;
    stars[event.key * 2 - 1].focus();
    stars[event.key * 2 - 1].click();
  } else if (step && stars.includes(event.target)) {
    stars[stars.indexOf(event.target) + step]?.focus();
  } else {
    return;
  }
  event.preventDefault();
});

let savedFocus = null;
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const button = document.activeElement;
  const hasFocus = detail.target.matches(".controls") && detail.target.contains(button);
  savedFocus = hasFocus ? { id: detail.target.id, formClass: button.form?.classList[0], value: button.value } : null;
});
document.addEventListener("htmx:afterSwap", () => {
  const form = savedFocus && document.querySelector(`#${savedFocus.id} .${savedFocus.formClass}`);
  form?.querySelector(`button[value="${savedFocus.value}"]`)?.focus({ preventScroll: true });
});

// htmx ignores a failed request, so the member would assume that the change was saved.
for (const eventName of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(eventName, ({ detail }) => {
    if (detail.requestConfig.verb === "get") return;
    const notice = Object.assign(document.createElement("p"), {
      className: "error",
      textContent: "That was not saved. Reload the page and try again.",
    });
    document.getElementById("notices").replaceChildren(notice);
  });
}
