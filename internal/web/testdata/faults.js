// Lists what makes a page hard to use: sideways scrolling, a control with no
// name, a file from elsewhere, and text below WCAG's contrast of 4.5.
(() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  function luminance(...layers) {
    for (canvas.fillStyle of layers) canvas.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((v) => (v <= 10 ? v / 3294.6 : ((v / 255 + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  }
  const backgrounds = (e) => (e ? [...backgrounds(e.parentElement), getComputedStyle(e).backgroundColor] : ["white"]);
  const faults = new Set();
  function checkContrast(e, pseudo) {
    const pair = [luminance(getComputedStyle(e, pseudo).color), luminance(...backgrounds(e))];
    const ratio = (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05);
    if (ratio < 4.5) faults.add(`contrast ${ratio.toFixed(2)} in ${e.localName}.${e.className}${pseudo}`);
  }

  for (const e of document.querySelectorAll("body *")) {
    if (!e.checkVisibility()) continue;
    if ([...e.childNodes].some((n) => n.nodeType === Node.TEXT_NODE && n.data.trim())) checkContrast(e, "");
    if (e.dataset.label) checkContrast(e, "::after");
    if (e.matches("input, select, textarea, progress") && !e.labels.length && !e.ariaLabel) faults.add(`${e.localName}#${e.id} has no name`);
  }
  if (document.documentElement.scrollWidth > document.documentElement.clientWidth) faults.add("it scrolls sideways");
  for (const { name } of performance.getEntriesByType("resource")) {
    if (!name.startsWith(location.origin + "/") || location.protocol === "file:") faults.add(`it loads ${name}`);
  }
  return [...faults];
})()
