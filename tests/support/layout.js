// Lists what a reader could not read on the open page: text that is clipped, off the page, overprinted or too small.
() => {
  const SMALLEST_FONT = 12;
  const SLACK = 1;
  const faults = new Set();
  const root = document.documentElement;
  if (root.scrollWidth > root.clientWidth) faults.add(`the page is ${root.scrollWidth} px wide`);

  const isOutside = (box, frame) =>
    box.left < frame.left - SLACK || box.right > frame.right + SLACK ||
    box.top < frame.top - SLACK || box.bottom > frame.bottom + SLACK;

  function isClipped(box, element) {
    for (let parent = element; parent !== root; parent = parent.parentElement) {
      const hidesOverflow = getComputedStyle(parent).overflow !== "visible";
      if (hidesOverflow && isOutside(box, parent.getBoundingClientRect())) return true;
    }
    return false;
  }

  function fontSize(element) {
    const scale = element instanceof SVGGraphicsElement ? element.getScreenCTM().a : 1;
    return parseFloat(getComputedStyle(element).fontSize) * scale;
  }

  const lines = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const element = node.parentElement;
    const text = node.data.trim().slice(0, 40);
    if (!text || !element.checkVisibility({ visibilityProperty: true }) || element.closest("select")) continue;
    if (fontSize(element) < SMALLEST_FONT - 0.01) faults.add(`"${text}" is ${fontSize(element).toFixed(1)} px high`);
    const range = document.createRange();
    range.selectNodeContents(node);
    for (const box of range.getClientRects()) {
      if (box.width === 0) continue;
      if (box.left < -SLACK || box.right > root.clientWidth + SLACK) faults.add(`"${text}" is off the page`);
      if (isClipped(box, element)) faults.add(`"${text}" is clipped`);
      lines.push({ node, text, box });
    }
  }

  // A line's box is taller than its letters, so two boxes may overlap a little where no ink does.
  lines.sort((first, second) => first.box.top - second.box.top);
  for (const [index, upper] of lines.entries()) {
    for (const lower of lines.slice(index + 1)) {
      if (lower.box.top >= upper.box.bottom - upper.box.height / 4) break;
      const shared = Math.min(upper.box.right, lower.box.right) - Math.max(upper.box.left, lower.box.left);
      if (shared > SLACK && upper.node !== lower.node) faults.add(`"${upper.text}" is printed over "${lower.text}"`);
    }
  }
  return [...faults];
}
