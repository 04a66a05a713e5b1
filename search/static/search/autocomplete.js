// Autocompletes titles under the header's search box, as an ARIA combobox. Without this script the box is a plain form.
(() => {
  const DEBOUNCE_MS = 80;
  const input = document.querySelector("input[data-suggest]");
  const list = Object.assign(document.createElement("ul"), {
    id: "suggestions", className: "suggestions", role: "listbox", ariaLabel: "Suggested films", hidden: true,
  });
  let activeIndex = -1;
  let debounceTimer;
  let abortController;

  Object.assign(input, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: "false", autocomplete: "off" });
  input.setAttribute("aria-controls", list.id);
  input.after(list);

  function createOption(film, index) {
    const item = Object.assign(document.createElement("li"), { id: `suggestion-${index}`, role: "option" });
    const details = document.createElement("span");
    details.textContent = [film.year, film.also].filter(Boolean).join(" · ");
    item.dataset.url = film.url;
    item.append(film.title, " ", details);
    return item;
  }

  function setActiveIndex(newIndex) {
    activeIndex = newIndex;
    [...list.children].forEach((item, index) => (item.ariaSelected = String(index === activeIndex)));
    if (activeIndex < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", list.children[activeIndex].id);
  }

  function renderSuggestions(films) {
    list.replaceChildren(...films.map(createOption));
    list.hidden = !films.length;
    input.ariaExpanded = String(!list.hidden);
    setActiveIndex(-1);
  }

  function cancelRequest() {
    clearTimeout(debounceTimer);
    abortController?.abort();
  }

  function closeList() {
    cancelRequest();
    renderSuggestions([]);
  }

  async function fetchSuggestions() {
    abortController = new AbortController();
    try {
      const url = `${input.dataset.suggest}?${new URLSearchParams({ q: input.value })}`;
      renderSuggestions((await (await fetch(url, { signal: abortController.signal })).json()).films);
    } catch (error) {
      if (error.name !== "AbortError") renderSuggestions([]);
    }
  }

  function scheduleRequest() {
    if (!input.value.trim()) return closeList();
    cancelRequest();
    setActiveIndex(-1);
    debounceTimer = setTimeout(fetchSuggestions, DEBOUNCE_MS);
  }

  // The index wraps around through -1, which is the input itself.
  function moveActiveIndex(step) {
    const positionCount = list.children.length + 1;
    if (list.hidden) scheduleRequest();
    else setActiveIndex(((activeIndex + 1 + step + positionCount) % positionCount) - 1);
  }

  input.addEventListener("input", scheduleRequest);
  input.addEventListener("blur", closeList);
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "ArrowDown") moveActiveIndex(1);
    else if (event.key === "ArrowUp") moveActiveIndex(-1);
    else if (event.key === "Escape" && !list.hidden) closeList();
    else if (event.key === "Enter" && activeIndex >= 0) location.assign(list.children[activeIndex].dataset.url);
    else return;
    event.preventDefault();
  });
  // Prevents the input's blur event, which would close the list before the click event fires.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  list.addEventListener("click", (event) => {
    const item = event.target.closest("li");
    if (item) location.assign(item.dataset.url);
  });
})();
