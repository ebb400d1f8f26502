/** Twelve chapters, of which only the seventh speaks of flicker. */
export function manual(): string {
  const chapter = (n: number) =>
    `## Chapter ${n}\n\n${`Keep part ${n} of the lamp dry and dust it every week.\n\n`.repeat(40)}${n === 7 ? "If it starts to flicker, tighten the bulb.\n\n" : ""}`;
  return Array.from({ length: 12 }, (_, index) => chapter(index + 1))
    .join("")
    .trim();
}
