// Streamlit has no translations, so its own few phrases are swapped as they appear.
// Text from traces is left alone: it stands in .lx, in a graph or chart, or in code.
const FOREIGN = ".lx, svg, code, style, script, textarea, [data-testid='stFileChipName']";

export default function ({ data: phrases }) {
  const swapped = new Map();

  function translate(node) {
    if (node.parentElement?.closest(FOREIGN)) return;
    const text = node.data;
    for (const [english, local] of phrases) {
      const [head, tail] = english.split("{part}");
      if (tail === undefined ? text === head : text.startsWith(head) && text.endsWith(tail)) {
        node.data = local.replace("{part}", () => text.slice(head.length, text.length - tail.length));
        swapped.set(node, [text, node.data]);
        return;
      }
    }
  }

  function translateAll(top) {
    if (top.nodeType === Node.TEXT_NODE) return translate(top);
    if (top.closest?.(FOREIGN)) return;
    const walker = document.createTreeWalker(top, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) translate(walker.currentNode);
  }

  const observer = new MutationObserver((changes) => {
    for (const change of changes) {
      (change.type === "characterData" ? [change.target] : change.addedNodes).forEach(translateAll);
    }
  });
  observer.observe(document.body, { childList: true, characterData: true, subtree: true });
  translateAll(document.body);
  return () => {
    observer.disconnect();
    for (const [node, [english, local]] of swapped) if (node.data === local) node.data = english;
  };
}
