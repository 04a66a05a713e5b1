// Makes a repeated submit act once, and keeps forms and saved state correct after Back.
(() => {
  // A download or a cancelled navigation leaves the page open and fires no event, so a pending submit must expire.
  const PENDING_TIMEOUT_MS = 5000;
  const SUBMIT_TIME_KEY = "lastSubmitTime";
  let pendingSubmit = null;
  let clickGuard = null;

  // `form.method` is shadowed in the forms that have a field named "method".
  const isPostForm = (form) => form?.matches("[method=post]");
  const isPostButton = (element) => element?.type === "submit" && isPostForm(element.form);

  // A second click would reach whatever replaces the button: the next film, the opposite toggle, the card under Undo.
  // The guard's lifetime is its animation in site.css.
  function addClickGuard() {
    const guard = Object.assign(document.createElement("div"), { className: "click-guard" });
    guard.addEventListener("animationend", () => guard.remove());
    guard.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus on the button
    document.body.append(guard);
    return guard;
  }

  document.addEventListener("click", ({ target, detail: clickCount, clientX, clientY }) => {
    if (!clickCount || !isPostButton(target.closest("button, input"))) return;
    clickGuard = addClickGuard();
    clickGuard.classList.add("at-pointer");
    Object.assign(clickGuard.style, { left: `${clientX}px`, top: `${clientY}px` });
  });

  // The member needs time to see what a swap has put under the pointer.
  document.addEventListener("htmx:afterSwap", () => {
    for (const animation of clickGuard?.getAnimations() ?? []) animation.currentTime = 0;
  });

  document.addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter" && isPostButton(event.target)) event.preventDefault();
  });

  // htmx has prevented the default of the submits that it sends itself.
  document.addEventListener("submit", (event) => {
    const { target: form, submitter, timeStamp } = event;
    if (event.defaultPrevented || !isPostForm(form)) return;
    const isRepeat = pendingSubmit?.form === form && pendingSubmit.submitter === submitter;
    if (isRepeat && timeStamp - pendingSubmit.timeStamp < PENDING_TIMEOUT_MS) return event.preventDefault();
    pendingSubmit = { form, submitter, timeStamp };
    sessionStorage.setItem(SUBMIT_TIME_KEY, Date.now());
  });
  document.addEventListener("input", () => (pendingSubmit = null));

  addEventListener("pageshow", ({ persisted }) => {
    pendingSubmit = null;
    // On Back the browser restores the values that led to the next page, which do not describe this page's list.
    if (persisted || performance.getEntriesByType("navigation")[0]?.type === "back_forward") {
      for (const form of document.forms) if (!isPostForm(form) && !form.matches("[data-keep-input]")) form.reset();
    }
    // A member's page from the back/forward cache lacks their later changes. A reload would discard a form's text.
    const isMemberPage = document.getElementById("post");
    const hasFields = document.querySelector("form[method=post] :is(textarea, input:not([type=hidden])), [data-keep-input]");
    if (persisted && isMemberPage && !hasFields) location.reload();
  });

  // A plain submit can load the next page between the two clicks. That page gets the rest of the guard's lifetime.
  const submitTime = sessionStorage.getItem(SUBMIT_TIME_KEY);
  sessionStorage.removeItem(SUBMIT_TIME_KEY);
  if (submitTime) addClickGuard().style.animationDelay = `${Math.min(submitTime - Date.now(), 0)}ms`;
})();
