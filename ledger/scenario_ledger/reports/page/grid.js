// The grid of scenarios by runs. It draws only the runs that fit, and a slider moves among them.

const NARROWEST_CELL = 28;
const CHARACTER_WIDTH = 6.5;
const ROOM_FOR_LABEL = 56;
const ROOM_FOR_REASON = 76;
const MOST_NAMED_RUNS = 12;
const OUTCOMES = { pass: "Passed", fail: "Failed", error: "Error" };
const MARKS = { pass: "pass", fail: "fail", error: "error", dropped: "drop", removed: "removed" };

const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};

const ofTrials = ({ passed, trials }) => (trials > 1 ? ` (${passed} of ${trials} trials passed)` : "");

// Neighbours that `join` accepts become one stretch: {value, first, last}.
const stretches = (values, join) => {
  const found = [];
  values.forEach((value, at) => {
    const previous = found.at(-1);
    if (previous?.value === value && join(value)) previous.last = at;
    else found.push({ value, first: at, last: at });
  });
  return found;
};

class Grid {
  constructor(section, runs, redraw) {
    this.controls = section.querySelector(".grid");
    this.header = section.querySelector(".axis .cells");
    this.slider = this.controls.querySelector("input");
    this.cells = JSON.parse(this.controls.dataset.cells);
    this.runs = runs;
    this.later = 0; // how many runs lie to the right of those shown
    this.slider.addEventListener("input", () => {
      this.later = this.slider.max - this.slider.value;
      redraw();
    });
    // In the next frame, because drawing changes the size that is being observed.
    const resized = () => this.header.clientWidth !== this.width && requestAnimationFrame(redraw);
    new ResizeObserver(resized).observe(this.header);
  }

  // Chooses the runs to show, and draws their header.
  layOut() {
    this.width = this.header.clientWidth;
    const fitting = Math.max(1, Math.floor(this.width / NARROWEST_CELL));
    const spare = Math.max(0, this.runs.length - fitting);
    this.first = Math.max(0, spare - this.later);
    this.shown = this.runs.slice(this.first, this.first + fitting);
    this.cellWidth = this.width / this.shown.length;

    const [from, to] = [this.shown[0], this.shown.at(-1)];
    const range = `Runs ${from.number} to ${to.number} of ${this.runs.length}`;
    Object.assign(this.slider, { max: spare, value: this.first, ariaValueText: range });
    this.slider.previousElementSibling.textContent = `${range}: ${from.name} to ${to.name}`;
    this.slider.parentElement.hidden = !spare;
    this.header.replaceChildren(
      ...this.shown.map((run) =>
        element("span", {
          textContent: this.heading(run),
          title: `Run ${run.number}: ${run.name}, of version ${run.version}`,
        }),
      ),
    );
  }

  // Names that are cut short may all read the same, so they get their number too.
  heading({ number, name }) {
    if (this.cellWidth < ROOM_FOR_LABEL) return number;
    return name.length * CHARACTER_WIDTH > this.cellWidth ? `${number}. ${name}` : name;
  }

  // One scenario's cells. A gap spans all the runs that it has one reason for.
  draw(results) {
    const shown = results.slice(this.first, this.first + this.shown.length);
    return stretches(shown, (index) => this.cells[index].why).map(({ value, first, last }) => {
      const { kind, why, passed, trials } = this.cells[value];
      const span = last - first + 1;
      const runs = this.span(this.first + first, this.first + last, "name");
      const says = `${runs}: ${why || OUTCOMES[kind].toLowerCase()}${ofTrials(this.cells[value])}`;
      const mark = this.controls.querySelector(`[data-mark=${MARKS[kind] ?? "gap"}] svg`);
      const cell = element(
        "span",
        { className: `cell ${why ? "gap " : ""}${kind}`, title: says, role: "img", ariaLabel: says },
        mark.cloneNode(true),
      );
      if (why && span * this.cellWidth >= ROOM_FOR_REASON) {
        // The version would take the room of the tool's name. The opened row has both.
        cell.append(element("span", {}, why.replace(/ in version \d+:/, ":")));
      }
      if (trials > 1 && this.cellWidth >= ROOM_FOR_LABEL) cell.append(element("span", {}, `${passed}/${trials}`));
      cell.style.gridColumn = `span ${span}`;
      return cell;
    });
  }

  // All of one scenario's runs in words: [heading, text] for each outcome and each reason.
  describe(results) {
    const by = this.runs.length > MOST_NAMED_RUNS ? "number" : "name";
    const spans = new Map();
    for (const { value, first, last } of stretches(results, () => true)) {
      spans.set(value, [...(spans.get(value) ?? []), this.span(first, last, by)]);
    }
    return Array.from(spans, ([index, runs]) => {
      const { kind, why } = this.cells[index];
      const where = `in ${by === "number" ? "runs " : ""}${runs.join(", ")}`;
      return why ? ["No result", `${where}: ${why}`] : [OUTCOMES[kind], where + ofTrials(this.cells[index])];
    });
  }

  span(first, last, by) {
    return first === last ? this.runs[first][by] : `${this.runs[first][by]} to ${this.runs[last][by]}`;
  }
}
