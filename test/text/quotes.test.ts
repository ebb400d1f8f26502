import { describe, expect, it } from "vitest";
import { plainText } from "../../src/channels/text.ts";
import { htmlOf, plainOf } from "../../src/text/forms.ts";
import { readMarkdown } from "../../src/text/markdown.ts";
import { splitQuote } from "../../src/text/quotes.ts";

const REPLY = `Hi Ada,

I have **cancelled** order 4417, as you asked. The money goes back to your card within five working days, and [our policy](https://shop.example/returns) has the details.

1. Shall I also cancel the rug?
2. Shall I close the account?`;
const SHOWN = plainOf(readMarkdown(REPLY));
const HISTORY = [
  { text: SHOWN, isOurs: true },
  { text: "Yes, cancel it.\n\nAda", isOurs: false },
];

const wrapped = (text: string, width = 60) =>
  text.replace(new RegExp(`(.{1,${width}})(?: |$)\\n?`, "gm"), "$1\n");
const marked = (text: string) => text.trimEnd().replace(/^/gm, "> ");
const SHOP = "Northwind <support@shop.example>";
const COPIED = `From: ${SHOP}\nSent: Monday\nSubject: Lamp\n\n`;

/** What the model is shown of a message. Nothing may be lost, so this also checks that the rest is kept. */
function shown(message: string, earlier = HISTORY) {
  const { text, quote = "" } = splitQuote(message, earlier);
  expect(text + quote).toBe(message);
  return text;
}

describe("a copy of whole messages at the end", () => {
  it.for([
    `On Mon, 4 Jan 2027 at 09:15, ${SHOP} wrote:`,
    "On Mon, Jan 4, 2027 at 9:15 AM Northwind Customer Support <\nsupport@shop.example> wrote:",
    `пн, 4 янв. 2027 г. в 09:15, ${SHOP}:`,
    "在 2027年1月4日，09:15，Northwind 写道：",
    `---- On Mon, 04 Jan 2027 09:15:00 +0000 ${SHOP} wrote ----`,
    `________________________________\nFrom: ${SHOP}\nSent: Monday, January 4, 2027 9:15 AM\nTo: Ada\nSubject: Re: Lamp`,
    "-----Original Message-----\nFrom: Northwind [mailto:support@shop.example]\nSent: 04 January 2027 09:15\nTo: Ada",
    `Oddi wrth: ${SHOP}\nAnfonwyd: 4 Ionawr 2027 09:15\nAt: Ada\nPwnc: Lamp`,
  ])("is left out, with marks or without, where each stands under %j", (heading) => {
    const own = `Keep the rug.\n\n${heading}`;
    const older = "Yes, cancel it.\n\nAda";
    expect(shown(`${own}\n${marked(`${wrapped(SHOWN)}\n${heading}\n${marked(older)}`)}`)).toBe(own);
    expect(shown(`${own}\n\n${wrapped(SHOWN)}\n${heading}\n\n${older}`)).toBe(own);
  });

  it.for([
    `<div class="gmail_quote"><div>On Mon, Jan 4, 2027 at 9:15 AM Northwind &lt;<a href="mailto:support@shop.example">support@shop.example</a>&gt; wrote:<br></div><blockquote class="gmail_quote">`,
    `<blockquote type="cite">On 4 Jan 2027, at 09:15, Northwind &lt;support@shop.example&gt; wrote:<br><br></blockquote><blockquote type="cite">`,
    `<hr><div><b>From:</b> Northwind<br><b>Sent:</b> Monday<br><b>To:</b> Ada<br><b>Subject:</b> Lamp</div><div>`,
    `<table><tr><th>From:</th><td>support@shop.example</td></tr><tr><th>Date:</th><td>Monday</td></tr><tr><th>Subject:</th><td>Lamp</td></tr></table>`,
  ])("is left out of HTML, although its links were rewritten (%#)", (opening) => {
    const rewritten = htmlOf(readMarkdown(REPLY)).replace(
      "https://shop.example",
      "https://safelinks.example/?url=shop",
    );
    const text = shown(plainText({ html: `<div>Keep the rug.</div><br>${opening}${rewritten}` }));
    expect(text).toMatch(/^Keep the rug\./);
    expect(text).not.toContain("4417");
  });

  it("is left out when a client has wrapped its lines after marking them", () => {
    const spilt = marked(wrapped(SHOWN, 76)).replace(/^(> .{60,}) (\w+)$/gm, "$1\n$2");
    expect(spilt).toMatch(/^\w/m);
    expect(shown(`Keep the rug.\n\n${spilt}`)).toBe("Keep the rug.");
  });

  it("may be her own mail, with all that it quoted", () => {
    const hers = `See below.\n\n${COPIED}${SHOWN.replace("rug?", "rug?\nYes")}`;
    expect(shown(`Any news?\n\n${marked(hers)}`, [{ text: hers, isOurs: false }])).toBe("Any news?");
  });

  it.for(["This part is wrong:", `Yes please On Mon, 4 Jan 2027 at 09:15, ${SHOP} wrote:`])(
    "never takes the line above it along: %j",
    (line) => expect(shown(`${line}\n${marked(SHOWN)}`)).toBe(line),
  );

  it("ends at an answer that was typed between two messages", () => {
    const own = `See below.\n${COPIED}${SHOWN}\nNo to both\n\n${COPIED}`.trim();
    expect(shown(`${own}\n\nYes, cancel it.\n\nAda`)).toBe(own);
  });
});

it.for([
  ["a line of ours under her remark", "This part is wrong:\n> 2. Shall I close the account?"],
  ["a quote cut down to her choice", "On Saturday, Shop wrote:\n> also cancel the rug"],
  [
    "answers between our lines",
    "> 1. Shall I also cancel the rug?\nNo\n> 2. Shall I close the account?\nYes",
  ],
  ["an answer typed into the quote", `Below.\n${COPIED}${SHOWN.replace("rug?", "rug?\nYes")}`],
  ["a sign added to a line", `Below.\n${marked(SHOWN.replace("rug?", "rug? 👎"))}`],
  ["an arrow added to a line", `Below.\n${marked(SHOWN.replace("rug?", "rug? <--"))}`],
  ["our words changed", `Pay up.\n${marked(SHOWN.replace("five", "two"))}`],
  ["words below the quote", `Hello.\n${marked(SHOWN)}\nKeep the rug.`],
  ["a link below the quote", `Hello.\n${marked(SHOWN)}\n<https://photos.example/lamp>`],
  ["nothing but a quote", marked(SHOWN)],
  ["what she said before, said again", "Once more.\nYes, cancel it.\n\nAda"],
  [
    "a forwarded mail",
    "See this.\n\nFrom: DHL <track@dhl.example>\nDate: Monday\nSubject: Delivered\n\nHi Ada,",
  ],
])("shows the whole of a message with %s", ([, message]) => {
  expect(shown(message)).toBe(message);
});

it("shows an older message of ours, since the answer is to that one and not to the last", () => {
  const message = `Yes.\n${marked(SHOWN)}`;
  expect(shown(message, [{ text: "Shall I send a new lamp?", isOurs: true }, ...HISTORY])).toBe(message);
});
