// A page opened from a file may not fetch the other pages, which the search's excerpts need.
if (location.protocol === "file:") DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;

addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  const watch = (selector, react) => {
    const observer = new ResizeObserver((entries) => entries.forEach(({ target }) => react(target)));
    document.querySelectorAll(selector).forEach((element) => observer.observe(element));
  };

  // Whatever scrolls sideways in its own box must be reachable from the keyboard.
  const boxes = "pre, div.math mjx-container, .text_html, .pst-scrollable-table-container";
  watch(`article :is(${boxes})`, (box) => {
    if (box.scrollWidth > box.clientWidth) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  });

  // Inline maths cannot wrap, so a formula that is wider than its paragraph gets such a box too.
  watch("article p:has(span.math)", (paragraph) => {
    for (const formula of paragraph.querySelectorAll("span.math")) {
      if (formula.firstElementChild?.offsetWidth > 0.95 * paragraph.clientWidth) {
        formula.classList.add("wide");
        formula.tabIndex = 0;
      }
    }
  });
});
