// XML as JSON. The rows are the repeated element that takes up most of the document. Attributes and child
// elements are fields, and a child that repeats anywhere is a list everywhere, so that all rows have one shape.
import type { Json } from "../../core/json.ts";
import { clip } from "../../core/text.ts";
import { squeezed, tokensOf } from "../../text/html/tokens.ts";

import { MAX_DEPTH } from "./json.ts";
import { largeList, MIN_TABLE_ROWS, type Sheet } from "./tree.ts";

const MAX_PATHS = 4_000;
/** Of the elements that are built at once: one row, or everything outside the rows. */
const MAX_ELEMENTS = 100_000;

/** All the elements at one path. */
interface Kind {
  name: string;
  attributes: Set<string>;
  children: Map<string, Kind>;
  repeats: boolean;
  hasFields: boolean;
  /** How many elements stand at and below the path. */
  elements: number;
}

const newKind = (name = ""): Kind => ({
  name,
  attributes: new Set(),
  children: new Map(),
  repeats: false,
  hasFields: false,
  elements: 0,
});
const localName = (name: string): string => name.slice(name.indexOf(":") + 1);

/** The first kind stands for the document. The parser forgives everything, so faults are looked for here. */
function kindsIn(text: string): { kinds: Kind[]; flaw?: string } {
  let flaw: string | undefined;
  let wasOpened = false;
  const all = [newKind()];
  const open = [{ kind: all[0] as Kind, seen: new Set<Kind>() }];
  for (const token of tokensOf(text, true, MAX_DEPTH / 2)) {
    if (token.type === "close" && token.isImplied && !wasOpened)
      flaw ??= `The XML is cut off or malformed: <${clip(token.name, 60)}> is not closed.`;
    if (
      token.type === "open" &&
      Object.keys(token.attributes).some((name) => !/^[\p{L}_][^'"]*$/u.test(name))
    )
      flaw ??= `The XML is malformed: an attribute of <${clip(token.name, 60)}> has a stray quote.`;
    wasOpened = token.type === "open";
    if (token.type === "close") open.pop();
    const parent = open.at(-1);
    if (token.type !== "open" || !parent) continue;
    const kind = parent.kind.children.get(localName(token.name)) ?? newKind(localName(token.name));
    if (kind.elements === 0 && all.push(kind) > MAX_PATHS)
      throw new SyntaxError("Too many kinds of element.");
    parent.kind.children.set(localName(token.name), kind);
    kind.repeats ||= parent.seen.has(kind);
    if (kind.elements === 0) kind.attributes = new Set(Object.keys(token.attributes));
    kind.hasFields ||= Object.keys(token.attributes).length > 0;
    parent.kind.hasFields = true;
    parent.seen.add(kind);
    open.push({ kind, seen: new Set() });
    for (const each of open) each.kind.elements++;
  }
  return { kinds: all, flaw };
}

/** Yields each row, and returns the document without them. */
function* build(text: string, top: Kind, rowKind: Kind | undefined): Generator<Json, Json> {
  const open = [{ kind: top, fields: new Map<string, Json>(), text: "", builtBefore: 0 }];
  let built = 0;
  for (const token of tokensOf(text, true, MAX_DEPTH)) {
    const element = open.at(-1) as (typeof open)[number];
    if (token.type === "text") element.text += element.text || /\S/.test(token.text) ? token.text : "";
    else if (token.type === "open") {
      if (built > MAX_ELEMENTS) throw new SyntaxError("Too large to hold.");
      const kind = element.kind.children.get(localName(token.name)) as Kind;
      const attributes = Object.entries(token.attributes)
        .filter(([name]) => !/^(?:xmlns|xsi)\b/.test(name))
        .map(([name, value]): [string, Json] => [
          `${kind.children.has(localName(name)) ? "@" : ""}${localName(name)}`,
          value,
        ]);
      open.push({ kind, fields: new Map(attributes), text: "", builtBefore: built++ });
    } else {
      open.pop();
      const own = squeezed(element.text);
      const value =
        element.fields.size > 0
          ? Object.fromEntries([...element.fields, ...(own ? [["text", own]] : [])])
          : own;
      const [name, siblings] = [localName(token.name), open.at(-1)?.fields];
      if (element.kind === rowKind) {
        built = element.builtBefore;
        yield value;
      } else if (siblings?.has(name) && element.kind.repeats) (siblings.get(name) as Json[]).push(value);
      else siblings?.set(name, element.kind.repeats ? [value] : value);
    }
  }
  const fields = [...(open[0]?.fields ?? [])];
  return fields.length === 1 ? (fields[0]?.[1] ?? null) : Object.fromEntries(fields);
}

/** The kinds that are not the rows or inside them. */
function kindsBeside(kind: Kind, rowKind: Kind): Kind[] {
  return kind === rowKind
    ? []
    : [kind, ...kind.children.values().flatMap((child) => kindsBeside(child, rowKind))];
}

const fieldsOf = ({ attributes, children }: Kind): string =>
  [...attributes, ...children.keys()].sort().join();

/** With no element that repeats through most of it, `root` is the whole document as one object. */
export function readXml(text: string): Sheet {
  const {
    kinds: [top = newKind(), ...kinds],
    flaw,
  } = kindsIn(text);
  // Parents come before their children, so of two that are as large the outer one is first.
  const [largest] = kinds
    .filter(({ repeats, hasFields, elements }) => repeats && (hasFields || elements >= MIN_TABLE_ROWS))
    .sort((a, b) => b.elements - a.elements);
  const rowKind = largest && largest.elements * 4 >= top.elements ? largest : undefined;
  const building = build(text, top, rowKind);
  let step = building.next();
  while (!step.done) step = building.next();
  // Text that only starts like XML is better read as text.
  if (!rowKind && flaw) throw new SyntaxError(flaw);
  if (!rowKind) return { root: step.value, outside: [], notes: [] };
  // As when closed orders are listed apart from open ones, or credits apart from debits.
  const twin = kindsBeside(top, rowKind).find(
    (kind) =>
      kind.hasFields && (kind.repeats || kind.name === rowKind.name || fieldsOf(kind) === fieldsOf(rowKind)),
  );
  const notes = twin
    ? [
        `The rows are one list of <${clip(rowKind.name, 60)}>. The query \`outside\` has <${clip(twin.name, 60)}> too, which is not counted.`,
      ]
    : [];
  return { root: largeList(() => build(text, top, rowKind)), outside: step.value || [], notes, flaw };
}
