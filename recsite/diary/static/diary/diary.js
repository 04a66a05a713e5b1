// Shows the form that logs a viewing as a modal dialog. Without JavaScript, the same link opens it as a page.
(() => {
  const getDialog = () => document.querySelector(".log-dialog");

  function closeUnlessEdited(event) {
    event.preventDefault();
    const review = getDialog().querySelector("textarea").value.trim();
    if (!review || confirm("Discard this review?")) getDialog().close();
  }

  htmx.onLoad((root) => {
    // The server's default is today in the site's time zone, which may not be the member's.
    for (const input of root.querySelectorAll("[data-today]")) {
      const now = new Date();
      const today = new Date(now - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
      if (input.value === input.defaultValue) input.value = today;
    }
    if (!root.matches(".log-dialog")) return;
    // A second click on Log can arrive before the first response.
    if (getDialog() !== root) return root.remove();
    root.addEventListener("close", () => root.remove());
    root.addEventListener("cancel", closeUnlessEdited);
    root.addEventListener("click", (event) => event.target.matches("[data-close]") && closeUnlessEdited(event));
    root.showModal();
  });

  document.addEventListener("htmx:afterRequest", ({ detail }) => {
    const dialog = getDialog();
    if (!dialog?.contains(detail.requestConfig.elt)) return;
    if (!detail.successful) {
      // The page's notices are behind the dialog.
      dialog.querySelector(".save-error").hidden = false;
    } else if (!detail.xhr.getResponseHeader("HX-Retarget")) {
      const controlsSelector = dialog.querySelector("form").getAttribute("hx-target");
      dialog.close();
      document.querySelector(`${controlsSelector} .log`)?.focus({ preventScroll: true });
    }
  });
})();
