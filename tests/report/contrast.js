// The text whose WCAG contrast with what lies behind it is under `least`, each with its ratio.
least => {
  const channels = colour => [...colour.match(/[\d.]+/g).map(Number), 1].slice(0, 4);
  const over = (below, [r, g, b, a]) => [r, g, b].map((value, i) => a * value + (1 - a) * below[i]);
  const linear = value => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
  const luminance = rgb =>
    rgb.reduce((sum, value, i) => sum + [0.2126, 0.7152, 0.0722][i] * linear(value / 255), 0);
  const background = element =>
    element
      ? over(background(element.parentElement), channels(getComputedStyle(element).backgroundColor))
      : [255, 255, 255];

  const faint = [];
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const { parentElement: element, data } = texts.currentNode;
    if (!data.trim() || ["title", "script"].includes(element.localName)) continue;
    let behind = background(element);
    for (const circle of element.closest("g")?.querySelectorAll("circle") ?? []) {
      const { fill, opacity } = getComputedStyle(circle);
      behind = over(behind, [...channels(fill).slice(0, 3), Number(opacity)]);
    }
    const ink = getComputedStyle(element)[element instanceof SVGElement ? "fill" : "color"];
    const [dark, light] = [behind, over(behind, channels(ink))].map(luminance).sort((a, b) => a - b);
    const ratio = (light + 0.05) / (dark + 0.05);
    if (!(ratio >= least)) faint.push(`${data}: ${ratio.toFixed(2)}`);
  }
  return faint;
}
