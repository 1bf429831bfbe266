// Draws the café's menu.
export function renderMenu(items, parent) {
  const makeRow = (item) => {
    const row = document.createElement("li");
    row.textContent = `${item.title} (renderMenu)`;
    return row;
  };
  items.map(makeRow).forEach((row) => parent.append(row));
}

class Panel extends Widget {
  constructor() { super(); }
  hidePanel() { this.element.style.display = "none"; }
  #resetSize() { this.width = 0; this.height = 0; }
  handleClick = (event) => { event.preventDefault(); this.#resetSize(); };
}

Panel.prototype.showPanel = function () { this.element.style.display = "block"; };

const tools = {
  parseColour: function (text) { return parseInt(text.slice(1), 16); },
  "formatColour": (value) => "#" + value.toString(16),
};
