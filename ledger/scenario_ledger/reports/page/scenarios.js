// One suite's list of scenarios. Only the rows in view are built, which keeps thousands quick.

const FIRST_ROWS = 50;
const MORE_ROWS = 200;
const REM_PER_CHARACTER = 0.55;

const fold = (text) => text.normalize("NFKC").toLowerCase().trim();
const number = (value) => value.toLocaleString("en");

// The page lists scenarios under the story that they share. This takes them out, one record each.
const readScenarios = (list) => {
  const scenarios = Array.from(list.children).flatMap((story) => {
    const members = Array.from(story.querySelectorAll(".key"));
    const reasons = fold(Array.from(story.querySelectorAll(".why"), (it) => it.textContent).join("\n"));
    story.querySelector(".who").replaceChildren();
    return members.map(({ textContent: key, dataset }) => ({
      ...dataset,
      key,
      story,
      reasons,
      state: story.dataset.state.replace("misfit", "live"),
      folded: fold(key),
      formerly: JSON.parse(dataset.formerly ?? "[]").map(fold),
      text: fold([key, dataset.name ?? "", dataset.needs, dataset.forbids ?? ""].join("\n")),
    }));
  });
  list.replaceChildren();
  return scenarios.sort((a, b) => a.rank - b.rank || a.number - b.number);
};

// Lower is closer. The key "2" must not be lost among all the reasons that mention v2.
const distance = (scenario, typed, query) =>
  [
    scenario.key === typed,
    scenario.folded === query,
    scenario.formerly.includes(query),
    scenario.folded.includes(query),
    true,
  ].indexOf(true);

class ScenarioList {
  // `change` receives the fields of the view that the reader has changed.
  constructor(article, runs, change) {
    this.article = article;
    this.suite = article.dataset.suite;
    this.section = article.querySelector(".scenarios");
    const find = (selector) => this.section.querySelector(selector);
    [this.box, this.state, this.tally] = ["[type=search]", "select", "output"].map(find);
    [this.hints, this.list, this.more] = [".hints", ".rows", ".show-more"].map(find);
    this.views = this.section.querySelectorAll(".views button");
    this.scenarios = readScenarios(this.list);
    // Short keys leave their room to the grid.
    const longest = this.scenarios.reduce((most, it) => Math.max(most, (it.key + (it.name ?? "")).length), 5);
    this.section.style.setProperty("--label", `${(longest + 3) * REM_PER_CHARACTER}rem`);
    this.grid = find(".grid") && new Grid(this.section, runs, () => this.drawGrid());
    this.shown = [];

    this.box.addEventListener("input", () => change({ q: this.box.value }));
    this.state.addEventListener("input", () => change({ state: this.state.value }));
    for (const button of this.views) {
      button.addEventListener("click", () => change({ by: button.value }));
    }
    this.more.addEventListener("click", () => {
      const next = this.found[this.shown.length];
      this.draw(this.shown.length + MORE_ROWS);
      next.row.firstElementChild.focus();
    });
    find(".filter").hidden = false;
  }

  search(typed) {
    const query = fold(typed);
    if (!query) return this.scenarios;
    const words = query.split(/\s+/);
    return this.scenarios
      .filter((it) => words.every((word) => it.text.includes(word) || it.reasons.includes(word)))
      .map((it) => [distance(it, typed, query), it])
      .sort(([a], [b]) => a - b)
      .map(([, it]) => it);
  }

  // The scenario that has this key, else one that had it.
  named(key) {
    const having = this.scenarios.find((it) => it.key === key);
    return having ?? this.scenarios.find((it) => it.formerly.includes(fold(key)));
  }

  // Returns the link that selects the view's scenarios, and how many matches the view hides.
  show({ q = "", state = "", only, by }, rows = FIRST_ROWS) {
    this.box.value = q;
    this.state.value = state;
    const selection = this.article.querySelector(`[data-only="${Number(only)}"]`);
    const selected = selection && new Set(selection.dataset.numbers.split(" "));
    const matches = this.search(q);
    this.found = matches.filter(
      (it) => (!this.state.value || it.state === state) && (!selected || selected.has(it.number)),
    );
    this.section.dataset.view = this.grid && by !== "versions" ? "runs" : "versions";
    for (const button of this.views) button.ariaPressed = button.value === this.section.dataset.view;
    this.tally.value = `${number(this.found.length)} of ${number(this.scenarios.length)}`;
    this.draw(rows);
    return { selection, hidden: matches.length - this.found.length };
  }

  draw(limit) {
    this.shown = this.found.slice(0, limit);
    this.list.replaceChildren(...this.shown.map((it) => (it.row ??= this.row(it))));
    this.drawGrid();
    const rest = this.found.length - limit;
    this.more.hidden = rest <= 0;
    this.more.textContent =
      rest > MORE_ROWS ? `Show ${MORE_ROWS} of ${number(rest)} more` : `Show ${rest} more`;
  }

  drawGrid() {
    if (this.section.dataset.view !== "runs" || this.article.hidden) return;
    this.grid.layOut();
    for (const { row, results } of this.shown) {
      row.querySelector(".cells").replaceChildren(...this.grid.draw(results));
    }
  }

  row(scenario) {
    const row = scenario.story.cloneNode(true);
    const [who, steps] = [row.querySelector(".who"), row.querySelector("ol")];
    who.append(element("code", { className: "key" }, scenario.key));
    if (scenario.name) who.append(" ", element("span", { className: "name quiet" }, scenario.name));
    scenario.results = scenario.runs?.split(" ").map(Number) ?? [];
    const facts = [
      ["Needs", scenario.needs || "nothing that the ledger can see"],
      ...(scenario.forbids ? [["Forbids", scenario.forbids]] : []),
      ...(this.grid?.describe(scenario.results) ?? []),
      ["Share", link({ suite: this.suite, q: scenario.key }, "Link to this scenario")],
    ];
    for (const [heading, text] of facts) {
      const label = element("span", { className: "quiet" }, heading);
      steps.append(element("li", {}, label, " ", element("span", {}, text)));
    }
    return row;
  }
}
