// Real files, as customers' devices make them.
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PDFDocument } from "pdf-lib";
import sharp from "sharp";

/** A JPEG of twelve megapixels and over 5 MB. Its grain is what keeps it large. */
export function cameraPhoto({ orientation = 1 } = {}) {
  const raw = { width: 2_000, height: 1_500, channels: 3 };
  return sharp(randomBytes(raw.width * raw.height * 3), { raw })
    .resize(4_000, 3_000)
    .withMetadata({ orientation })
    .jpeg({ quality: 86 })
    .toBuffer();
}

/** A PNG of a long page, with a line of words every 200 pixels and nothing behind them. */
export function tallScreenshot() {
  const lines = Array.from(
    { length: 60 },
    (_, line) => `<text x="40" y="${120 + line * 200}">Order line ${line + 1}</text>`,
  );
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="1170" height="12000" font-size="90">${lines.join("")}</svg>`;
  return sharp(Buffer.from(svg)).png().toBuffer();
}

export async function pdf(pages, { useObjectStreams = true } = {}) {
  const document = await PDFDocument.create();
  for (let page = 1; page <= pages; page++)
    document.addPage().drawText(`Invoice, page ${page}`, { x: 60, y: 760 });
  return Buffer.from(await document.save({ useObjectStreams }));
}

/**
 * `lamp.heic` is 320 by 200 pixels of one brass colour, from libheif's heif-enc. `locked.pdf` has one page, and
 * qpdf encrypted it with the password "secret".
 */
export const sample = (name) => readFileSync(join(import.meta.dirname, "files", name));
