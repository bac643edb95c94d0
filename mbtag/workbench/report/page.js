"use strict";
// The chosen pair of tags lives in the address, so that cells are plain links and Back works.
const PAGE = 100;
const form = document.querySelector("#errors form");
const more = document.getElementById("more");
const errors = [...document.querySelectorAll("#errors li")];
const sides = ["gold", "predicted"];
let limit = PAGE;

function filter() {
  const chosen = new URLSearchParams(location.hash.slice(1));
  const fold = (text) => text.normalize().toLowerCase();
  const word = fold(form.word.value.trim());
  let found = 0;
  for (const error of errors) {
    const fits =
      sides.every((side) => !chosen.get(side) || chosen.get(side) === error.dataset[side]) &&
      fold(error.querySelector("mark").textContent).includes(word);
    found += fits;
    error.hidden = !fits || found > limit;
  }
  for (const side of sides) form[side].value = chosen.get(side) || "";
  form.querySelector("output").textContent = `${found} of ${errors.length}`;
  more.hidden = found <= limit;
}

function follow() {
  limit = PAGE;
  filter();
  if (location.hash.includes("=")) document.getElementById("errors").scrollIntoView();
}

function sort(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.ariaSort === "descending" ? 1 : -1;
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const compare = (one, other) => {
    const [a, b] = [one, other].map((row) => row.cells[heading.cellIndex]);
    if (heading.cellIndex === 0) return a.textContent.localeCompare(b.textContent);
    return a.dataset.value - b.dataset.value;
  };
  body.append(...[...body.rows].sort((one, other) => sign * compare(one, other)));
}

for (const side of sides) {
  form[side].addEventListener("change", () => {
    location.hash = new URLSearchParams(sides.map((name) => [name, form[name].value]));
  });
}
form.word.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", () => {
  limit += 5 * PAGE;
  filter();
});
for (const heading of document.querySelectorAll(".sortable th")) {
  heading.addEventListener("click", () => sort(heading));
}
// A link to the present address changes nothing, but should still lead to the sentences.
document.addEventListener("click", (event) => {
  if (event.target.closest("a")?.hash === location.hash) follow();
});
addEventListener("hashchange", follow);
follow();
