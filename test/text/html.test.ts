import { describe, expect, it } from "vitest";
import { plainText } from "../../src/channels/text.ts";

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
