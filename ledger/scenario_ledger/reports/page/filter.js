"use strict";

// Only a page of rows is in the document at a time, which keeps thousands of them quick.
const FIRST_ROWS = 50;
const MORE_ROWS = 500;

const fold = (text) => text.normalize("NFKC").toLowerCase().trim();
const number = (value) => value.toLocaleString("en");

for (const section of document.querySelectorAll(".timelines")) {
  const [filter, box, state, tally, list, more] = [
    ".filter", "input", "select", "output", ".rows", "button",
  ].map((selector) => section.querySelector(selector));
  const rows = Array.from(list.children, (element) => {
    const texts = Array.from(element.querySelectorAll(".key, .name, .why"), (it) => it.textContent);
    return { element, key: fold(texts[0]), text: fold(texts.join("\n")) };
  });
  let limit;

  const show = (most) => {
    limit = most;
    const query = fold(box.value);
    const words = query.split(/\s+/);
    const found = rows
      .filter((row) => !state.value || row.element.dataset.state === state.value)
      .filter((row) => words.every((word) => row.text.includes(word)))
      // The key "2" must not be lost among all the reasons that mention v2.
      .sort((a, b) => (b.key === query) - (a.key === query));
    list.replaceChildren(...found.slice(0, limit).map((row) => row.element));
    tally.value = `${number(found.length)} of ${number(rows.length)}`;
    const rest = found.length - limit;
    more.hidden = rest <= 0;
    more.textContent =
      rest > MORE_ROWS ? `Show ${MORE_ROWS} of ${number(rest)} more` : `Show ${rest} more`;
  };

  filter.addEventListener("input", () => show(FIRST_ROWS));
  more.addEventListener("click", () => show(limit + MORE_ROWS));
  filter.hidden = false;
  show(FIRST_ROWS);
}
