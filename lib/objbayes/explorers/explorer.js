{
  // Every state was drawn in Python. This only looks up the pieces of the chosen one.
  const root = document.currentScript.parentElement;
  const controls = [...root.querySelectorAll(".ob-controls :is(input, select)")];
  const view = root.querySelector(".ob-view");
  const { names, pieces, states } = JSON.parse(root.querySelector("script[type]").textContent);
  const start = controls.map((control) => control.value);

  const update = () => {
    let state = 0;
    controls.forEach((control, i) => {
      state = state * names[i].length + Number(control.value);
      if (control.type === "range") {
        control.setAttribute("aria-valuetext", names[i][control.value]);
        control.nextElementSibling.textContent = names[i][control.value];
      }
    });
    // The view never shrinks, so that a shorter legend does not pull the slider from the hand.
    view.style.minHeight = `${view.offsetHeight}px`;
    view.innerHTML = states[state].map((piece) => pieces[piece]).join("");
  };
  const set = (values) => {
    controls.forEach((control, i) => (control.value = values[i]));
    update();
  };

  let chosen = start;
  addEventListener("beforeprint", () => {
    chosen = controls.map((control) => control.value);
    set(start);
  });
  addEventListener("afterprint", () => set(chosen));
  addEventListener("resize", () => (view.style.minHeight = ""));
  root.addEventListener("input", update);
  controls.forEach((control) => (control.disabled = false));
}
