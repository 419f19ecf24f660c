// Choosing two runs. The page holds their comparisons ready, so no figure is worked out here.

const readRuns = (article) =>
  Array.from(article.querySelectorAll("[data-run]"), (cell) => ({ ...cell.dataset }))
    .reverse()
    .map((run, at) => ({ ...run, number: at + 1 }));

class RunPicker {
  // `change` receives the numbers of the two runs that the reader has chosen.
  constructor(article, runs, change) {
    this.runs = runs;
    this.pairs = article.querySelectorAll("[data-pair]");
    this.command = article.querySelector("[data-command]");
    this.band = article.querySelector(".chosen");
    [this.from, this.to] = article.querySelectorAll(".pick select");
    const option = (it) => new Option(`${it.number}. ${it.name} (version ${it.version})`, it.number);
    this.from.append(...runs.slice(0, -1).map(option));
    this.to.append(...runs.slice(1).map(option));
    // The old run is always the earlier, so a choice that crosses the other pushes it along.
    const chosen = () => [Number(this.from.value), Number(this.to.value)];
    this.from.addEventListener("input", () => {
      const [old, later] = chosen();
      change({ old, new: Math.max(later, old + 1) });
    });
    this.to.addEventListener("input", () => {
      const [old, later] = chosen();
      change({ old: Math.min(old, later - 1), new: later });
    });
    article.querySelector(".pick").hidden = this.command.parentElement.hidden = false;
  }

  show(view) {
    let [old, later] = [this.runs[view.old - 1], this.runs[view.new - 1]];
    if (!(old?.number < later?.number)) [old, later] = this.runs.slice(-2);
    [this.from.value, this.to.value] = [old.number, later.number];

    const pairs = Array.from(this.pairs);
    const shown = pairs.find((it) => it.dataset.pair === `${old.number} ${later.number}`) ?? pairs.at(-1);
    for (const pair of pairs) pair.hidden = pair !== shown;
    this.command.textContent = this.command.dataset.command.replace("OLD NEW", `${old.run} ${later.run}`);

    const slot = 100 / this.runs.length;
    this.band.setAttribute("x", `${(old.number - 0.5) * slot}%`);
    this.band.setAttribute("width", `${(later.number - old.number) * slot}%`);
  }
}
