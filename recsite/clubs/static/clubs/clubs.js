// Shows the button that copies an invitation link. The Clipboard API exists only on HTTPS and on localhost.
for (const button of document.querySelectorAll("[data-copy]")) {
  const input = document.getElementById(button.dataset.copy);
  input.addEventListener("focus", () => input.select());
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    input.select();
    await navigator.clipboard.writeText(input.value);
    const notice = Object.assign(document.createElement("p"), { textContent: "The link is copied." });
    document.getElementById("notices").replaceChildren(notice);
  });
}
