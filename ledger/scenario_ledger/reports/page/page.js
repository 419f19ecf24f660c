// The address holds the whole view (suite, filter and columns), so Back and shared links work.

const tabs = Array.from(document.querySelectorAll("nav a"));
const lists = Array.from(
  document.querySelectorAll("article"),
  (article) => new ScenarioList(article, (fields) => go({ ...view(), at: "", ...fields }, "replaceState")),
);

const parse = (fragment) => Object.fromEntries(new URLSearchParams(fragment.slice(1)));
const view = () => ({ suite: lists[0].suite, ...parse(location.hash) });
const address = (fields) => `#${new URLSearchParams(Object.entries(fields).filter(([, it]) => it))}`;
const link = (fields, text) => element("a", { href: address(fields) }, text);
const current = () => lists.find((list) => list.suite === view().suite) ?? lists[0];

function go(fields, method) {
  history[method](null, "", address(fields));
  render();
}

function render() {
  const [list, { q, by }] = [current(), view()];
  lists.forEach((other, at) => {
    other.article.hidden = other !== list;
    tabs[at].ariaCurrent = other === list ? "page" : null;
  });
  const tab = tabs[lists.indexOf(list)];
  tab.parentElement.scrollLeft = tab.offsetLeft - (tab.parentElement.clientWidth - tab.clientWidth) / 2;

  const { selection, hidden } = list.show(view());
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
  const [first] = list.shown;
  if (q && first?.key === q) {
    first.row.open = true;
    first.row.firstElementChild.focus();
  } else {
    Object.assign(section.querySelector("h3"), { tabIndex: -1 }).focus({ preventScroll: true });
  }
}

if (lists.length) {
  document.addEventListener("click", (event) => {
    const clicked = event.target.closest("a");
    if (!clicked || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const fields = parse(clicked.hash);
    go({ by: view().by, ...fields }, "pushState");
    arrive(fields);
  });
  // Also after `pageshow`, by when a browser has put back what its form fields last held.
  for (const name of ["hashchange", "pageshow"]) addEventListener(name, render);
  render();
  if (location.hash) arrive(view());
}
