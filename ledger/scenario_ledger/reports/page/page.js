// The address holds the whole view (suite, runs, filter and columns), so links can be shared.
// Each entry of the history also notes where the reader was in it, for Back and Forward.

const parse = (fragment) => Object.fromEntries(new URLSearchParams(fragment.slice(1)));
const address = (fields) => `#${new URLSearchParams(Object.entries(fields).filter(([, it]) => it))}`;
const link = (fields, text) => element("a", { href: address(fields) }, text);
const adjust = (fields) => go({ ...view(), at: "", ...fields }, "replaceState");

const tabs = Array.from(document.querySelectorAll("nav a"));
const lists = Array.from(document.querySelectorAll("article"), (article) => {
  const runs = readRuns(article);
  const picker = runs.length > 1 ? new RunPicker(article, runs, adjust) : null;
  return Object.assign(new ScenarioList(article, runs, adjust), { picker });
});
const folds = Array.from(document.querySelectorAll("details"));

// A link may name a scenario and leave out its suite.
function view() {
  const fields = parse(location.hash);
  const home = lists.find((list) => !fields.suite && fields.q && list.named(fields.q));
  return { suite: (home ?? lists[0]).suite, ...fields };
}

function current() {
  const { suite } = view();
  return lists.find((list) => list.suite === suite) ?? lists[0];
}

function go(fields, method) {
  history[method](null, "", address(fields));
  render();
}

function render(rows) {
  const [list, { q, by }] = [current(), view()];
  lists.forEach((other, at) => {
    other.article.hidden = other !== list;
    tabs[at].ariaCurrent = other === list ? "page" : null;
  });
  const tab = tabs[lists.indexOf(list)];
  tab.parentElement.scrollLeft = tab.offsetLeft - (tab.parentElement.clientWidth - tab.clientWidth) / 2;

  list.picker?.show(view());
  const { selection, hidden } = list.show(view(), rows);
  const widened = { suite: list.suite, q, by, at: "scenarios" };
  const hints = [];
  if (selection) hints.push(element("span", {}, `Only those ${selection.title}. `, link(widened, "Show all")));
  else if (q && hidden) hints.push(link(widened, `${number(hidden)} more in other states`));
  for (const other of q?.trim() ? lists : []) {
    const matches = other === list ? 0 : other.search(q).length;
    if (matches) hints.push(link({ suite: other.suite, q }, `${number(matches)} in ${other.suite}`));
  }
  list.hints.replaceChildren(...hints);
}

// Takes the reader, and the keyboard, to what a link asked for.
function arrive({ at, q, only, state }) {
  const list = current();
  const name = at ?? (q || only || state ? "scenarios" : null);
  const section = ["runs", "history", "scenarios"].includes(name) && list.article.querySelector(`section.${name}`);
  if (!section) return scrollTo(0, 0);
  section.scrollIntoView();
  const row = q && list.named(q)?.row;
  if (row?.isConnected) {
    row.open = true;
    row.scrollIntoView({ block: "nearest" });
    row.firstElementChild.focus();
  } else {
    Object.assign(section.querySelector("h3"), { tabIndex: -1 }).focus({ preventScroll: true });
  }
}

function readersPlace() {
  const { shown } = current();
  return {
    top: scrollY,
    rows: Math.max(shown.length, FIRST_ROWS),
    keys: shown.filter((it) => it.row.open).map((it) => it.key),
    folds: folds.flatMap((it, at) => (it.open ? [at] : [])),
  };
}

function returnTo(place) {
  render(place.rows);
  for (const it of current().shown) it.row.open = place.keys.includes(it.key);
  folds.forEach((it, at) => (it.open = place.folds.includes(at)));
  scrollTo(0, place.top);
}

// Shows the history's present entry: as the reader left it, or if it is new, what it asks for.
function resume() {
  if (history.state) return returnTo(history.state);
  render();
  if (location.hash) arrive(view());
}

let beforePrinting = null;
const remember = () => beforePrinting || history.replaceState(readersPlace(), "");

// Paper has no tabs, filter or folds, so it gets every suite and every row.
function showAll() {
  beforePrinting ??= readersPlace();
  for (const list of lists) {
    list.article.hidden = false;
    list.picker?.show(list === current() ? view() : {});
    list.show({ by: view().by }, Infinity);
  }
  for (const it of folds) it.open = true;
}

if (lists.length) {
  history.scrollRestoration = "manual";
  document.addEventListener("click", (event) => {
    const clicked = event.target.closest("a");
    if (!clicked || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    remember();
    const [fields, { suite, by, old, new: later }] = [parse(clicked.hash), view()];
    go({ by, ...(fields.suite === suite && { old, new: later }), ...fields }, "pushState");
    arrive(fields);
  });
  // Not on every event, because browsers limit how often a page may write to the history.
  let timer;
  for (const name of ["scroll", "toggle"]) {
    document.addEventListener(name, () => (clearTimeout(timer), (timer = setTimeout(remember, 150))), true);
  }
  addEventListener("beforeprint", showAll);
  addEventListener("afterprint", () => {
    returnTo(beforePrinting);
    beforePrinting = null;
  });
  // Also after `pageshow`, by when a browser has put back what its form fields last held.
  for (const name of ["popstate", "pageshow"]) addEventListener(name, resume);
  resume();
}
