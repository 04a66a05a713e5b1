// Returns a description of each overflow, and of each control whose hit target belongs to another element.
() => {
  const defects = [];
  const describeElement = (element) => element.outerHTML.slice(0, 100);
  const { scrollWidth, clientWidth } = document.documentElement;
  if (scrollWidth > clientWidth) defects.push(`the page is ${scrollWidth} px wide`);

  for (const guard of document.querySelectorAll(".click-guard")) guard.remove();
  const notices = document.getElementById("notices");
  for (const control of document.querySelectorAll("a, button, input, select, textarea, summary")) {
    if (!control.checkVisibility({ visibilityProperty: true }) || control.matches(".skip-link")) continue;
    // Notices are meant to cover the page.
    notices.hidden = !notices.contains(control);

    const container = control.closest(".card, .panel, #notices");
    if (container && !control.closest(".scroll-container, h3")) {
      const [inner, outer] = [control, container].map((element) => element.getBoundingClientRect());
      if (inner.left < outer.left - 0.5 || inner.right > outer.right + 0.5) {
        defects.push(`${describeElement(control)} overflows its container`);
      }
    }

    // A link in running text can wrap or be truncated, so it has no single rectangle.
    if (getComputedStyle(control).display === "inline") continue;
    control.scrollIntoView({ block: "center", inline: "center" });
    const { left, right, top, height } = control.getBoundingClientRect();
    for (const x of [left + 2, (left + right) / 2, right - 2]) {
      const target = document.elementFromPoint(x, top + height / 2);
      if (!control.contains(target)) defects.push(`${describeElement(control)} is covered by ${target && describeElement(target)}`);
    }
  }
  notices.hidden = false;
  return defects;
}
