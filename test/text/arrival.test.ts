// What was checked is what arrives. Each place where a reply is read is played here by a reader that is not ours.
import { parseDocument } from "htmlparser2";
import { Marked } from "marked";
import { describe, expect, it, vi } from "vitest";
import { textsFor } from "../../src/case/delivery/reply-form.ts";
import { MessageText } from "../../widget/markdown.tsx";
import { Dice } from "../simulation/world/dice.ts";

vi.mock("preact/hooks", () => ({ useMemo: (make) => make() }));

const standardMarkdown = new Marked({ breaks: true });
const INLINE = ["strong", "em", "s", "del", "code", "a"];

/** The words on the screen, with the numbers that a list draws and the address that a link leads to. */
function screenOf(nodes, start?) {
  let number = start;
  const shown = nodes.map((node) => {
    if (node.type === "text") return node.data;
    const { name, attribs, children } = node;
    const words = screenOf(children, name === "ol" ? Number(attribs.start ?? 1) : undefined);
    if (name === "a" && !decodeURI(attribs.href).endsWith(words)) return `${words} (${attribs.href})`;
    return INLINE.includes(name)
      ? words
      : ` ${name === "li" && start !== undefined ? `${number++}. ` : ""}${words} `;
  });
  return shown.join("");
}

/** Runs Preact's components, and gives their elements the shape of parsed HTML. */
function nodesOf(drawn) {
  if (Array.isArray(drawn)) return drawn.flatMap(nodesOf);
  if (typeof drawn === "string") return [{ type: "text", data: drawn }];
  const { type, props } = drawn;
  return typeof type === "function"
    ? nodesOf(type(props))
    : [{ name: type, attribs: props, children: nodesOf(props.children) }];
}

const inBrowser = (html) => screenOf(parseDocument(html).children);
const sent = (message, form, read) => textsFor(message, form).map(read).join(" ");
const READERS = {
  "the chat box and the console": (message) => screenOf(nodesOf(MessageText(message))),
  "mail and Zendesk": (message) => sent(message, {}, ({ html }) => inBrowser(html)),
  "their plain copy": (message) => sent(message, {}, ({ plain }) => plain),
  "Chatwoot's chat": (message) => sent(message, {}, ({ text }) => inBrowser(standardMarkdown.parse(text))),
  "Chatwoot's chat, in parts": (message) =>
    sent(message, { maxBytes: 200 }, ({ text }) => inBrowser(standardMarkdown.parse(text))),
  "a text message, in parts": (message) =>
    sent(message, { format: "plain", maxBytes: 200 }, ({ text }) => text),
};

const SIGNS = [..."!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~×€", ..."**__~~``\\\\", "**", "__", "~~", "&amp;", "]("];
const ATOMS = ["7", "14", "120", "007", "a", "Xy", "Qp", "é", "дом", "b2"];
const STARTS = [
  "",
  "",
  "",
  "- ",
  "* ",
  "+ ",
  "> ",
  "# ",
  "## ",
  "1. ",
  "2. ",
  "14. ",
  "21. ",
  "3) ",
  "  - ",
  "    ",
  "| ",
];
const ODD_LINES = ["", "", "---", "===", "```", "|---|---|", "***"];

function randomReply(seed) {
  const dice = new Dice(seed);
  const several = (most, make) => Array.from({ length: dice.between(1, most) }, make);
  const words = [];
  function word() {
    const rest = several(4, () => several(2, () => dice.pick(SIGNS)).join("") + dice.pick(ATOMS)).slice(1);
    // Bold may end inside a word only where a compound does, as in **30**-day.
    words.push(dice.pick(ATOMS) + rest.join("").replace(/\*\*(?=[-/'])/g, "*"));
    return words.at(-1);
  }
  function phrase() {
    const mark = dice.pick(["", "", "", "**", "*", "_", "~~", "`"]);
    return mark + several(2, word).join(" ") + mark;
  }
  function line() {
    if (dice.chance(0.2)) return dice.pick(ODD_LINES);
    const row = () => `| ${phrase()} | ${phrase()} |`;
    if (dice.chance(0.1)) return `\n${row()}\n|---|--:|\n${several(2, row).join("\n")}\n`;
    const start = dice.pick(STARTS);
    if (/\d/.test(start)) words.push(start.trim());
    return start + several(3, phrase).join(start === "| " ? " | " : " ");
  }
  return { text: several(8, line).join("\n"), words };
}

const spaced = (text) => text.replace(/\s+/g, " ").trim();

describe.each(Object.entries(READERS))("in %s", (_, read) => {
  it.for([
    "Liefertage:\n\n14. Januar\n21. Januar\n28. Januar",
    "120*60*75 cm, or (2+3)*(4+5)*(6)",
    "The password is Xy*7k*Qp, on card **12**34",
    "Lamp 40.00\n+ 5.00\n- $3.50\n* 2\n> 30 kg\n# 4417",
    ">= 5 kg",
    String.raw`Open C:\Users\_ada\*.txt or \\nas\share\ and __init__.py`,
    "[1]: 4417\n\nSee [2](3), <b>4</b> and R&amp;D",
    "007. Bond\n1) One",
    "| a | b |\n|---|---|\n| 1 | 2 | 3 |",
    "3~5 or 6~8 days, and 2^3^4",
  ])("%j arrives as it was written", (text) => {
    expect(spaced(read({ author: "agent", text }))).toBe(spaced(text));
  });

  it("every word of the agent's arrives whole and in order, with the signs inside it", () => {
    for (let seed = 1; seed <= Number(process.env.SEEDS ?? 500); seed++) {
      const { text, words } = randomReply(seed);
      const shown = read({ author: "agent", text });
      let at = 0;
      for (const word of words) {
        at = shown.indexOf(word, at);
        if (at < 0) expect.fail(`Seed ${seed} lost ${word} from\n${text}\nand showed\n${shown}`);
        at += word.length;
      }
      const lettersOf = (all) => all.replace(/[^\p{L}\p{N}]/gu, "");
      expect(lettersOf(shown), `Seed ${seed}`).toBe(lettersOf(text));
    }
  });

  it("every sign of staff's arrives", () => {
    for (let seed = 1; seed <= 300; seed++) {
      const { text } = randomReply(seed);
      expect(spaced(read({ author: "staff", text })), `Seed ${seed}`).toBe(spaced(text));
    }
  });
});

it.for([
  ["It costs **$5**/month, *really*.", "<p>It costs <strong>$5</strong>/month, <em>really</em>.</p>"],
  ["请**不要**拆开", "<p>请<strong>不要</strong>拆开</p>"],
  ["4. Pack\n5. Post\n   - Today", '<ol start="4"><li>Pack</li><li>Post<ul><li>Today</li></ul></li></ol>'],
  ["## **Done**\n- [x] Lamp", "<p><strong>Done</strong></p><ul><li>[x] Lamp</li></ul>"],
])("%j is still formatted", ([text, html]) => {
  expect(textsFor({ author: "agent", text })[0].html).toBe(html);
});
