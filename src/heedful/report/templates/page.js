// The index and the filters. It works on the markup of folds.html, and makes none from any text.
"use strict";
const BLOCK = 25, ROW_HEIGHT = 22, CARD_HEIGHT = 200;
const $ = (selector) => document.querySelector(selector);
const element = (tag, className = "") => Object.assign(document.createElement(tag), { className });
const byId = new Map();

// A long list, of which only the blocks near the view are built.
class LazyList {
  static observers = new Map();

  constructor(parent, root, height, build) {
    Object.assign(this, { box: parent.appendChild(element("div")), height, build });
    if (!LazyList.observers.has(root)) {
      const fill = (seen) => seen.forEach((one) => one.isIntersecting && one.target.fill());
      LazyList.observers.set(root, new IntersectionObserver(fill, { root, rootMargin: "800px" }));
    }
    this.observer = LazyList.observers.get(root);
  }

  show(members) {
    for (const block of this.box.children) this.observer.unobserve(block);
    this.box.replaceChildren();
    for (let at = 0; at < members.length; at += BLOCK) {
      const part = members.slice(at, at + BLOCK), block = this.box.appendChild(element("div"));
      block.style.height = `${part.length * this.height}px`;
      block.fill = () => {
        this.observer.unobserve(block);
        if (!block.firstChild) block.append(...part.map(this.build));
        block.style.height = "";
      };
      this.observer.observe(block);
    }
  }

  // With the blocks around it, which would otherwise move it as they fill.
  reach(position) {
    const block = Math.floor(position / BLOCK);
    for (const near of [block - 1, block, block + 1]) this.box.children[near]?.fill();
  }
}

class Member {
  constructor(row, fold) {
    const { status, confidence, topics } = row.dataset;
    Object.assign(this, { row, fold, status, confidence: Number(confidence) });
    this.topics = topics?.split(",") ?? [];
    this.markup = row.nextElementSibling.textContent;
    byId.set((this.id = row.getAttribute("href").slice(1)), this);
  }

  get card() {
    if (!this.built) {
      const template = Object.assign(element("template"), { innerHTML: this.markup });
      this.built = Object.assign(template.content.firstElementChild, { id: this.id });
    }
    return this.built;
  }

  get name() {
    return (this.lowerName ??= this.row.firstChild.textContent.toLowerCase());
  }

  // Still escaped, and without the names of its callers and callees.
  get text() {
    return (this.lowerText ??= this.markup.replace(/<div class="links">.*|<[^>]*>/g, "").toLowerCase());
  }
}

class Fold {
  constructor(details) {
    const summary = details.firstElementChild;
    this.members = [...details.querySelectorAll(".row")].map((row) => new Member(row, this));
    details.replaceChildren(summary);
    const listed = $("#index").appendChild(Object.assign(element("details", "fold"), { open: details.open }));
    listed.appendChild(element("summary")).append(element("b"), summary.lastChild.cloneNode(true));
    listed.querySelector("b").appendChild(element("bdi")).append(summary.firstChild.textContent);
    this.both = [details, listed];
    this.startsOpen = details.open;
    this.cards = new LazyList(details, null, CARD_HEIGHT, (member) => member.card);
    this.rows = new LazyList(listed, $("#index"), ROW_HEIGHT, (member) => member.row);
  }

  show(members) {
    const [some, all] = [members, this.members].map((list) => list.length.toLocaleString("en"));
    this.shown = members;
    this.cards.show(members);
    this.rows.show(members);
    for (const details of this.both) {
      details.hidden = !members.length;
      details.firstChild.lastChild.textContent = some === all ? all : `${some} of ${all}`;
    }
  }

  open(isOpen) {
    for (const details of this.both) details.open = isOpen;
  }
}

const folds = [];
for (const part of document.querySelectorAll("main > .fold, main > h2[id]")) {
  if (part.localName === "details") {
    folds.push(new Fold(part));
  } else {
    const link = { href: `#${part.id}`, textContent: part.textContent };
    $("#index").append(Object.assign(element("a", "file"), link));
  }
}

// The test that the filters ask for, or null if they ask for nothing.
function wanted() {
  const [status, topic, least] = [$("#status").value, $("#topics").value, Number($("#least").value)];
  const words = $("#words").value.toLowerCase().split(/\s+/).filter(Boolean)
    .map((word) => word.replace(/^0x0*(?=[0-9a-f]{4,}$)/, ""));
  const entities = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&#34;", "'": "&#39;" };
  const escaped = words.map((word) => word.replace(/[&<>"']/g, (sign) => entities[sign]));
  const hasWords = $("#names").checked
    ? (member) => words.every((word) => member.name.includes(word))
    : (member) => escaped.every((word) => member.text.includes(word));
  if (!words.length && !status && !topic && !least) return null;
  return (member) =>
    member.confidence >= least && (!status || member.status === status) &&
    (!topic || member.topics.includes(topic)) && hasWords(member);
}

function filter() {
  const test = wanted();
  let count = 0;
  for (const fold of folds) {
    fold.show(test ? fold.members.filter(test) : fold.members);
    fold.open(test ? true : fold.startsOpen);
    count += fold.shown.length;
  }
  document.body.classList.toggle("filtered", Boolean(test));
  $("output").value = `${count.toLocaleString("en")} of ${byId.size.toLocaleString("en")}`;
  const first = folds.find((fold) => fold.shown.length && fold.both[0].open);
  for (const list of first ? [first.cards, first.rows] : []) list.reach(0);
}

// A link leads to its function even if that is folded away or filtered out.
function follow() {
  const member = byId.get(location.hash.slice(1));
  for (const old of document.querySelectorAll(".current")) old.classList.remove("current");
  if (!member) return;
  const { fold } = member, shown = new Set(fold.shown);
  if (!shown.has(member)) fold.show(fold.members.filter((one) => one === member || shown.has(one)));
  fold.open(true);
  for (const list of [fold.cards, fold.rows]) list.reach(fold.shown.indexOf(member));
  for (const part of [member.row, member.card]) part.classList.add("current");
  member.row.scrollIntoView({ block: "nearest" });
  member.card.scrollIntoView();
}

for (const key of ["status", "topics"]) {
  const values = new Set([...byId.values()].flatMap((member) => member[key]));
  $(`#${key}`).append(...[...values].sort().map((value) => new Option(value)));
  $(`#${key}`).hidden = values.size < (key === "status" ? 2 : 1);
}
$("nav").hidden = !byId.size;
$("nav").addEventListener("input", () => {
  filter();
  scrollTo(0, 0);
});
addEventListener("hashchange", follow);
addEventListener("click", ({ target }) => target.closest("a")?.hash === location.hash && follow());
addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input")) {
    event.preventDefault();
    $("#words").select();
  }
});
history.scrollRestoration = "manual";
filter();
follow();
