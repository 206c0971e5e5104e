// Draws a Scatter's points over its picture of the axes, and reports the case that is clicked.
function render({ model, el }) {
  const mark = () => {
    for (const point of el.querySelectorAll(".point")) {
      point.classList.toggle("chosen", point.dataset.case === model.get("value"));
    }
  };
  const draw = () => {
    const { image, description, points } = model.get("plot");
    const picture = Object.assign(new Image(), { src: image, alt: description });
    el.replaceChildren(picture);
    for (const [left, bottom, name, title] of points) {
      const point = Object.assign(document.createElement("span"), { className: "point", title });
      Object.assign(point.style, { left: `${left * 100}%`, bottom: `${bottom * 100}%` });
      point.dataset.case = name;
      el.append(point);
    }
    mark();
  };
  el.classList.add("scatter");
  // Where points lie on one another, each click moves on to the next.
  el.addEventListener("click", (event) => {
    const under = document.elementsFromPoint(event.clientX, event.clientY);
    const points = [...el.querySelectorAll(".point")].filter((point) => under.includes(point));
    const cases = [...new Set(points.reverse().map((point) => point.dataset.case))];
    if (cases.length) {
      model.set("value", cases[(cases.indexOf(model.get("value")) + 1) % cases.length]);
      model.save_changes();
    }
  });
  model.on("change:plot", draw);
  model.on("change:value", mark);
  draw();
}

export default { render };
