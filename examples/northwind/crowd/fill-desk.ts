// The console's button that fills the desk with made-up cases.
import type { AddonAction, AddonControls } from "../../../console/addon.ts";

const VISITORS = 200;
const AT_ONCE = 4;

/** A lamp with a cracked shade. */
function drawPhoto(): Promise<Blob> {
  const canvas = new OffscreenCanvas(1_600, 1_200);
  const context = canvas.getContext("2d") as OffscreenCanvasRenderingContext2D;
  context.scale(8, 8);
  const shapes = {
    "#d9d4ca": "M0 0h200v150H0z",
    "#a9822f": "M96 80h8v48h22v8H74v-8h22z",
    "#f6e9c5": "M60 85 80 20h40l20 65z",
  };
  for (const [colour, outline] of Object.entries(shapes)) {
    context.fillStyle = colour;
    context.fill(new Path2D(outline));
  }
  context.stroke(new Path2D("M105 20l-9 24 13 14-8 27"));
  return canvas.convertToBlob();
}

async function fill({ token, signal, narrate }: AddonControls): Promise<void> {
  const body = await drawPhoto();
  // Each click brings new customers, who have had no refund yet.
  const first = Math.floor(Date.now() / 1_000) % 9_000;
  const numbers = Array.from({ length: VISITORS }, (_, index) => first + index).values();
  let done = 0;
  async function work(): Promise<void> {
    for (const number of numbers) {
      const headers = { authorization: `Bearer ${token}` };
      const response = await fetch(`/demo/visitors/${number}`, { method: "POST", headers, body, signal });
      if (!response.ok) throw new Error(`A made-up customer got ${response.status}.`);
      if (++done % 10 === 0) narrate(`${done} of ${VISITORS} made-up customers have written.`);
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  narrate("");
}

export default [{ label: "Fill the desk", scriptedOnly: true, run: fill }] satisfies AddonAction[];
