// Drives the HTML that faithlab.lessons.picker writes: Python computed every view, this chooses one.
function wakePickers({ target }) {
  for (const picker of target.querySelectorAll(".faithlab-picker")) {
    const { labels, views, order } = JSON.parse(picker.querySelector("script").textContent);
    const controls = [...picker.querySelectorAll(":scope > label > :is(input, select)")];
    const show = () => {
      let position = 0;
      controls.forEach((control, i) => {
        const isSlider = control.type === "range";
        const index = isSlider ? control.valueAsNumber : control.selectedIndex;
        position = position * labels[i].length + index;
        if (isSlider) {
          control.nextElementSibling.textContent = labels[i][index];
          control.setAttribute("aria-valuetext", labels[i][index]);
        }
      });
      picker.querySelector(".picker-view").innerHTML = views[order[position]];
    };
    for (const control of controls) {
      control.disabled = false;
      control.addEventListener("input", show);
    }
    picker.querySelector(".picker-hint").remove();
    show();
    // Going back to the page restores the controls without an input event.
    window.addEventListener("pageshow", show);
  }
}
document.addEventListener("DOMContentLoaded", wakePickers);
// A live cell has made new HTML.
document.addEventListener("faithlab-output", wakePickers);
