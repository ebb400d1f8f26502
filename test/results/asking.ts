import { pointerTo } from "../../src/results/preview/pointer.ts";
import { readResult } from "../../src/results/read/read.ts";
import { textSource } from "../../src/results/read/source.ts";

const textOf = (document: unknown) => (typeof document === "string" ? document : JSON.stringify(document));

export const read = async (document: unknown, request: object) =>
  JSON.parse(await readResult(textSource(textOf(document)), request, 4_000));

/** The answer to a query, as a value. */
export const ask = async (document: unknown, query: string) =>
  JSON.parse((await read(document, { query })).content);

export const previewOf = (document: unknown, about?: string) =>
  JSON.parse(pointerTo("r1", textOf(document), { about })).preview;
