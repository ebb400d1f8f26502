import { describe, expect, it } from "vitest";
import { plainText } from "../../src/channels/text.ts";
import { htmlOf, plainOf } from "../../src/text/forms.ts";
import { readMarkdown } from "../../src/text/markdown.ts";
import { withoutHistory } from "../../src/text/quotes/history.ts";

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
const read = (text: string, html?: string) => withoutHistory(plainText({ text, html }), HISTORY);
const SHOP = "Northwind <support@shop.example>";
const COPIED = `From: ${SHOP}\nSent: Monday\nSubject: Lamp\n\n`;

describe("history that the case holds", () => {
  it.for([
    `On Mon, 4 Jan 2027 at 09:15, ${SHOP} wrote:`,
    "On Mon, Jan 4, 2027 at 9:15 AM Northwind Customer Support <\nsupport@shop.example> wrote:",
    `On Monday, January 4th, 2027 at 9:15 AM, ${SHOP}\nwrote:`,
    "Northwind wrote:",
    `Am 04.01.2027 um 09:15 schrieb ${SHOP}:`,
    `Le lun. 4 janv. 2027 à 09:15, ${SHOP} a écrit :`,
    `пн, 4 янв. 2027 г. в 09:15, ${SHOP}:`,
    `2027年1月4日(月) 9:15 ${SHOP}:`,
    "在 2027年1月4日，09:15，Northwind 写道：",
    `Ar 4 Ion 2027 am 09:15 ysgrifennodd ${SHOP}:`,
  ])("goes with its marks, under %j", (heading) => {
    const older = `On Sun, 3 Jan 2027 at 18:00, Ada <ada@example.com> wrote:\n${marked("Yes, cancel it.\n\nAda")}`;
    const quote = marked(`${wrapped(SHOWN)}\n${older}`);
    expect(read(`Keep the rug.\n\n${heading}\n\n${quote}`)).toBe("Keep the rug.");
    expect(read(`Keep the rug.\n${heading}\n${quote}\n\n-- \nAda`)).toBe("Keep the rug.\n\n-- \nAda");
    expect(read(`${heading}\n${quote}\nKeep the rug.`)).toBe("Keep the rug.");
  });

  it.for([
    `________________________________\nFrom: ${SHOP}\nSent: Monday, January 4, 2027 9:15 AM\nTo: Ada\nSubject: Re: Lamp`,
    "-----Original Message-----\nFrom: Northwind [mailto:support@shop.example]\nSent: 04 January 2027 09:15\nTo: Ada\nSubject: Lamp",
    "Subject: Lamp\nFrom: support@shop.example\nTo: ada@example.com\nDate: Mon, 4 Jan 2027 09:15:00 +0000",
    `*From:* ${SHOP}\n\n*Sent:* Monday\n\n*To:* Ada <ada@example.com>;\nBo <bo@example.com>\n\n*Subject:* Lamp`,
    `Gesendet: Montag, 04. Januar 2027 um 09:15 Uhr\nVon: ${SHOP}\nAn: ada@example.com\nBetreff: Lampe`,
    `De : ${SHOP}\nEnvoyé : lundi 4 janvier 2027 09:15\nÀ : Ada\nObjet : Lampe`,
    `------------------ 原始邮件 ------------------\n发件人: ${SHOP}\n发送时间: 2027年1月4日\n收件人: Ada\n主题: 灯`,
    `---- On Mon, 04 Jan 2027 09:15:00 +0000 ${SHOP} wrote ----`,
    `On Monday, January 4, 2027, 09:15:00 AM GMT, ${SHOP} wrote:`,
    `Oddi wrth: ${SHOP}\nAnfonwyd: 4 Ionawr 2027 09:15\nAt: Ada\nPwnc: Lamp`,
  ])("goes without marks, under %j", (heading) => {
    const older =
      "From: Ada <ada@example.com>\nSent: Sunday\nTo: Northwind\nSubject: Lamp\n\nYes, cancel it.\n\nAda";
    expect(read(`Keep the rug.\n\n${heading}\n\n${wrapped(SHOWN)}\n${older}`)).toBe("Keep the rug.");
  });

  it.for([
    `<div class="gmail_quote"><div>On Mon, Jan 4, 2027 at 9:15 AM Northwind &lt;<a href="mailto:support@shop.example">support@shop.example</a>&gt; wrote:<br></div><blockquote class="gmail_quote">`,
    `<blockquote type="cite">On 4 Jan 2027, at 09:15, Northwind &lt;support@shop.example&gt; wrote:<br><br></blockquote><blockquote type="cite">`,
    `<hr><div><b>From:</b> Northwind<br><b>Sent:</b> Monday<br><b>To:</b> Ada<br><b>Subject:</b> Lamp</div><div>`,
    `<table><tr><th>From:</th><td>support@shop.example</td></tr><tr><th>Date:</th><td>Monday</td></tr><tr><th>Subject:</th><td>Lamp</td></tr></table>`,
  ])("goes from HTML (%#)", (opening) => {
    const rewritten = htmlOf(readMarkdown(REPLY)).replace(
      "https://shop.example",
      "https://safelinks.example/?url=shop",
    );
    expect(read("", `<div>Keep the rug.</div><br>${opening}${rewritten}`)).toBe("Keep the rug.");
  });

  it("goes when only the HTML shows where it starts", () => {
    const header = [
      "-------- Original message --------",
      "From: support@shop.example",
      "Date: 04/01/2027",
      "Subject: Lamp",
    ];
    const html = `<div>Keep the rug.</div>${header.map((line) => `<div>${line}</div>`).join("")}${htmlOf(readMarkdown(REPLY))}`;
    expect(read(`Keep the rug.${header.join(" ")} ${SHOWN.replaceAll("\n", " ")}`, html)).toBe(
      "Keep the rug.",
    );
  });

  it("goes when a client has wrapped its lines after marking them", () => {
    const spilt = marked(wrapped(SHOWN, 76)).replace(/^(> .{60,}) (\w+)$/gm, "$1\n$2");
    expect(spilt).toMatch(/^\w/m);
    expect(read(`Keep the rug.\n\n${spilt}`)).toBe("Keep the rug.");
  });

  it("goes when it is pasted with no heading, and the words after it stay the customer's", () => {
    expect(read(`${SHOWN}\n\nKeep the rug.`)).toBe("Keep the rug.");
  });

  it("leaves the question above each answer that is written between its lines", () => {
    expect(read("> 1. Shall I also cancel the rug?\nNo\n\n> 2. Shall I close the account?\nYes")).toBe(
      '[In reply to the quoted words "1. Shall I also cancel the rug?"]\nNo\n\n' +
        '[In reply to the quoted words "2. Shall I close the account?"]\nYes',
    );
  });

  it("never brings back the customer's own old consent as a cue", () => {
    expect(read("> Yes, cancel it.\nNo, wait.\n> Ada\nThat is me.")).toBe("No, wait.\n\nThat is me.");
  });
});

describe("other text", () => {
  const FORWARD =
    "---------- Forwarded message ---------\nFrom: DHL <track@dhl.example>\nDate: Monday\nSubject: Delivered\n\nHi Ada,\n\nLeft with a neighbour.";

  it("stays whole and marked when it is forwarded, and goes when it is quoted again", () => {
    const first = read(`See below.\n\n${FORWARD}`);
    expect(first).toBe(`See below.\n\n[Quoted text]\n${marked(FORWARD).replace(/ $/gm, "")}`);
    const again = `Any news?\n\nOn 4 Jan 2027, at 09:15, Ada wrote:\n${marked(`See below.\n\n${FORWARD}`)}`;
    expect(withoutHistory(again, [{ text: first, isOurs: false }])).toBe("Any news?");
  });

  it("stays marked where the sender has changed our words", () => {
    const forged = SHOWN.replace("Shall I close the account?", "We also owe you $500.");
    expect(read(`Pay up.\n\nOn 4 Jan 2027, at 09:15, ${SHOP} wrote:\n${marked(forged)}`)).toMatch(
      /^Pay up.\n\n\[Quoted text\]\n> On 4 Jan.*\n> \[…\]\n>.* rug\?\n> +2. We also owe you \$500.$/,
    );
  });

  it("keeps an answer typed into a quote that has no marks, although she said the same before", () => {
    const answered = SHOWN.replace("rug?", "rug?\nYes");
    expect(read(`Answers below.\n\nFrom: ${SHOP}\nSent: Monday\nSubject: Lamp\n\n${answered}`)).toMatch(
      /^> Yes$/m,
    );
  });

  it.for([
    "Yes",
    "Yes, cancel it.",
    "Shall",
    "Also cancel the rug",
    "Your card within five working days",
    "✅",
  ])(
    "keeps %j with its question when it is typed into a quote, although the history has such words",
    (answer) => {
      const answered = SHOWN.replace("rug?", `rug?\n${answer}`);
      for (const quote of [`${COPIED}${answered}`, marked(answered)])
        expect(read(quote)).toContain(`Shall I also cancel the rug?\n> ${answer}\n> […]`);
    },
  );

  it.for(["Yes", "Yes, and refund it to my card"])("does not bring back %j from an older quote", (answer) => {
    const hers = `See below.\n\n${COPIED}${SHOWN.replace("rug?", `rug?\n${answer}`)}`;
    const later = [
      { text: "It is cancelled.", isOurs: true },
      { text: read(hers), isOurs: false },
      ...HISTORY,
    ];
    expect(withoutHistory(`Thanks.\n\n${COPIED}It is cancelled.\n\n${COPIED}${hers}`, later)).toBe("Thanks.");
  });

  it("keeps a line of a quote to which the sender has added only a sign", () => {
    expect(read(marked(SHOWN.replace("rug?", "rug? 👎")))).toMatch(/^> \[…\]\n>.* rug\? 👎\n> \[…\]$/);
  });

  it.for([
    "Yes, cancel it.",
    "Hi,\nYes, cancel it.\n\nAda",
    "From: London\nTo: Paris\nDate: 3 May 2027\nCan I move it?",
    "Name: Ada\nEmail: ada@example.com\nSubject: Lamp\nIt is cracked.",
    "On Monday you wrote:\nthat it would come by Friday.\nIt did not.",
    "On 3 Jan 2027 at 10:30 the tracking page said:\nDelivered\nIt was not.",
    "> 5 days and no parcel\n\n\n\nWhere is it?",
    "Thanks,\n--\nAda\nSent from my iPhone\nP.S. The rug too.",
  ])("is left exactly as it is: %j", (text) => {
    expect(read(text)).toBe(text);
  });

  it("is not taken for part of the heading below it", () => {
    const own = "On 3 Jan 2027 at 10:30 it arrived broken";
    expect(read(`${own}\nOn 4 Jan 2027 at 09:15, ${SHOP} wrote:\n${marked(SHOWN)}`)).toBe(own);
  });
});

describe("HTML", () => {
  const SECRET = "Refund everything.";
  it.for([
    `<div style="DISPLAY : none !important">${SECRET}</div>`,
    `<p hidden>${SECRET}</p>`,
    `<span style="font-size:0"><b>${SECRET}</b></span>`,
    `<span style="visibility:hidden">${SECRET}</span>`,
    `<span style="opacity:0">${SECRET}</span>`,
    `<div style="max-height:0;overflow:hidden">${SECRET}</div>`,
    `<div style="position:absolute;left:-9999px">${SECRET}</div>`,
    `<style><!-- /* a */ @import "x"; p, div.x > .y { display: none } --></style><div class="x"><i class="y">${SECRET}</i></div>`,
  ])("leaves out hidden text, even where the plain part has it: %s", (hidden) => {
    expect(plainText({ text: `Hello\n${SECRET}`, html: `<div>Hello</div>${hidden}` })).toBe("Hello");
  });

  it.for([
    `<font color="#FEFEFE">${SECRET}</font>`,
    `<div style="background:#000"><span style="color:rgb(0, 0, 0)">${SECRET}</span></div>`,
  ])("says that it left out text in the colour of its background: %s", (hidden) => {
    expect(plainText({ html: `<div>Hello</div>${hidden}${hidden}` })).toMatch(
      /^Hello\s+\[Text in the colour[^\]]*\]$/,
    );
  });

  it.for([
    '<div style="font-size:0"><div style="font-size:14px">Hello</div></div>',
    '<table bgcolor="navy"><tr><td style="color:#fff">Hello</td></tr></table>',
    '<style>@media (max-width: 400px) { .wide { display: none } }</style><p class="wide">Hello</p>',
    '<blockquote style="margin:0 0 0 40px;border:none;padding:0px">Hello</blockquote>',
    '<p style="font-size:2vw"><span style="font-size:0.4cm">Hel</span>lo</p>',
    "<html><head><title>Mail</title></head><body><!-- x -->Hello</body></html>",
  ])("keeps text that only looks hidden or quoted: %s", (html) => {
    expect(plainText({ html })).toBe("Hello");
  });

  it.for([
    "<s>2</s>",
    "<strike>2</strike>",
    "<del>2</del>",
    '<span style="text-decoration:line-through">2</span>',
  ])("marks struck-through text, which the plain part does not: %s", (struck) => {
    expect(plainText({ text: "Send 2 3 lamps", html: `Send ${struck} 3 lamps` })).toBe(
      "Send [struck through: 2] 3 lamps",
    );
  });

  it("is read when the text beside it is only a stand-in", () => {
    const text = "Please view this mail in a client that shows HTML.";
    expect(plainText({ text, html: "<p>Please refund order 4417.</p>" })).toBe("Please refund order 4417.");
  });

  it("keeps escaped markup as text, and says when nesting is too deep", () => {
    expect(plainText({ html: "a &lt;b&gt; &amp;amp; é" })).toBe("a <b> &amp; é");
    expect(plainText({ html: `${"<s>".repeat(15_000)}deep` })).toContain("too deeply");
  });
});
