// JMESPath over a document too large to parse. Paths, projections, filters and slices walk the text a row at a
// time; the library evaluates everything that is small enough to hold, within a budget.
import { compile, TreeInterpreter } from "@jmespath-community/jmespath";
import { isFields, type Json } from "../core/json.ts";
import { messageOf } from "../core/text.ts";
import { ToolError } from "../define/tool.ts";
import { type Table, tableOf } from "./delimited.ts";
import { comparable, literal, meantCall, type Node, respelled } from "./dialect.ts";
import { kindOf, members, parse, rootOf, type Span, sizeOf } from "./spans.ts";

/** A part of the document up to this size is simply parsed. */
const PARSED_CHARS = 256 * 1024;
/** What a query may hold at once, counted as by `weightOf`. */
const MAX_HELD_BYTES = 24 * 1024 * 1024;
/** Bounds the time of a query whose projections multiply. */
const MAX_STEPS = 50_000_000;

type Interpreter = typeof TreeInterpreter;

/** A part of the document that has not been parsed. */
class Unparsed {
  readonly span: Span;
  constructor(span: Span) {
    this.span = span;
  }
}

/** A list whose elements are computed as they are asked for. */
class Rows {
  readonly each: () => IteratorObject<Value>;
  constructor(each: () => IteratorObject<Value>) {
    this.each = each;
  }
}

type Value = Json | Unparsed | Rows;

const isLazy = (value: Value): value is Unparsed | Rows => value instanceof Unparsed || value instanceof Rows;

function tooLarge(): never {
  throw new ToolError(
    `This query needs more than the ${MAX_HELD_BYTES / 1024 / 1024} MB of memory that a query may hold. ` +
      "Filter or pick fields first, as in max(rows[*].total) or sort_by(rows[?late], &total), or use search.",
  );
}

/** Roughly the heap that `value` takes, or a figure past the limit as soon as it is known to be over. */
function weightOf(value: unknown): number {
  if (typeof value === "string") return 24 + value.length * 2;
  if (typeof value !== "object" || value === null) return 16;
  let bytes = 56;
  for (const item of Array.isArray(value) ? value : Object.values(value)) {
    bytes += weightOf(item);
    if (bytes > MAX_HELD_BYTES) break;
  }
  return bytes;
}

/** The library's interpreter, stopped when a query such as `[@,@]|[@,@]|…` builds something enormous. */
class Metered extends (TreeInterpreter.constructor as new () => Interpreter) {
  meter = { steps: 0 };

  override visit(...[node, input]: Parameters<Interpreter["visit"]>): ReturnType<Interpreter["visit"]> {
    if (++this.meter.steps > MAX_STEPS) throw new ToolError("This query takes too long. Make it simpler.");
    const value = super.visit(this.meant(node, input as Json), input);
    const builds =
      node.type === "Function" || node.type.startsWith("MultiSelect") || node.type === "Projection";
    return builds && weightOf(value) > MAX_HELD_BYTES ? tooLarge() : value;
  }

  meant(node: Node, input: Json): Node {
    const evaluate = (child: Node, value: Json): Json => this.visit(child, value) as Json;
    if (node.type === "Comparator") {
      const [left, right] = comparable(node.name, evaluate(node.left, input), evaluate(node.right, input));
      return { ...node, left: literal(left), right: literal(right) };
    }
    const first = node.type === "Function" && node.children[0];
    if (!first || first.type === "ExpressionReference") return node;
    return meantCall(node, evaluate(first, input), evaluate);
  }

  override withScope(...scope: Parameters<Interpreter["withScope"]>): Interpreter {
    return Object.assign(Object.setPrototypeOf(super.withScope(...scope), Metered.prototype), {
      meter: this.meter,
    });
  }
}

const isTrue = (value: Json): boolean =>
  typeof value === "object" && value !== null ? Object.keys(value).length > 0 : value === 0 || Boolean(value);

class Evaluation {
  readonly #text: string;
  readonly #library = new Metered();

  constructor(text: string) {
    this.#text = text;
  }

  at(span: Span): Value {
    const isSmall = sizeOf(span) <= PARSED_CHARS || kindOf(this.#text, span) === "scalar";
    return isSmall ? parse(this.#text, span) : new Unparsed(span);
  }

  #kind(value: Value): string {
    if (value instanceof Unparsed) return kindOf(this.#text, value.span);
    if (value instanceof Rows || Array.isArray(value)) return "array";
    return isFields(value) ? "object" : "scalar";
  }

  /** The elements of an array, or the values of an object. */
  #each(value: Value): IteratorObject<Value> {
    if (value instanceof Rows) return value.each();
    if (value instanceof Unparsed) return members(this.#text, value.span).map((member) => this.at(member));
    return Object.values(value ?? {}).values();
  }

  #count(value: Unparsed | Rows): number {
    const all: IteratorObject<unknown> =
      value instanceof Rows ? value.each() : members(this.#text, value.span);
    return all.reduce((count: number) => count + 1, 0);
  }

  /** Parses all of `value`, if it fits. */
  hold(value: Value, room = { bytes: MAX_HELD_BYTES }): Json {
    if (!isLazy(value)) {
      room.bytes -= weightOf(value);
      return room.bytes < 0 ? tooLarge() : value;
    }
    if (value instanceof Rows || this.#kind(value) === "array") {
      return Array.from(this.#each(value), (item) => this.hold(item, room));
    }
    if (this.#kind(value) === "string") {
      room.bytes -= sizeOf(value.span) * 2;
      return room.bytes < 0 ? tooLarge() : parse(this.#text, value.span);
    }
    return Object.fromEntries(
      members(this.#text, value.span).map((member) => {
        room.bytes -= weightOf(member.key) * 2;
        return [member.key, this.hold(this.at(member), room)];
      }),
    );
  }

  evaluate(node: Node, value: Value): Value {
    if (!isLazy(value)) return this.#library.search(node, value) as Json;
    const kind = this.#kind(value);
    switch (node.type) {
      case "Current":
      case "Identity":
        return value;
      case "Literal":
        return node.value as Json;
      case "Field": {
        if (!(value instanceof Unparsed) || kind !== "object") return null;
        const member = members(this.#text, value.span).find(({ key }) => key === node.name);
        return member ? this.at(member) : null;
      }
      case "Index": {
        if (kind !== "array") return null;
        const index = node.value < 0 ? this.#count(value) + node.value : node.value;
        return index < 0 ? null : (this.#each(value).drop(index).next().value ?? null);
      }
      case "Slice": {
        if (kind !== "array" || (node.step ?? 1) !== 1) break;
        const { start, stop } = this.#library.computeSliceParams(this.#count(value), node);
        return new Rows(() => this.#each(value).take(stop).drop(start));
      }
      case "Subexpression":
      case "IndexExpression":
      case "Pipe": {
        const left = this.evaluate(node.left, value);
        return left === null && node.type === "Subexpression" ? null : this.evaluate(node.right, left);
      }
      case "Flatten": {
        const list = this.evaluate(node.child, value);
        if (this.#kind(list) !== "array") return null;
        return new Rows(() =>
          this.#each(list).flatMap((item) => (this.#kind(item) === "array" ? this.#each(item) : [item])),
        );
      }
      case "Projection":
      case "ValueProjection":
      case "FilterProjection":
        return this.#project(node, value);
      case "Function": {
        const args = node.children.map((child) =>
          child.type === "ExpressionReference" ? null : this.evaluate(child, value),
        );
        const [first = null] = args;
        if (args.length === 1 && isLazy(first) && this.#kind(first) !== "string") {
          if (node.name === "length") return this.#count(first);
          if (node.name === "keys" && first instanceof Unparsed && this.#kind(first) === "object") {
            return new Rows(() => members(this.#text, first.span).map(({ key }) => key));
          }
        }
        const room = { bytes: MAX_HELD_BYTES };
        const children = node.children.map((child, index) =>
          child.type === "ExpressionReference" ? child : literal(this.hold(args[index] ?? null, room)),
        );
        return this.evaluate({ ...node, children }, null);
      }
      case "MultiSelectList":
        return new Rows(() => node.children.values().map((child) => this.evaluate(child, value)));
      case "MultiSelectHash": {
        const room = { bytes: MAX_HELD_BYTES };
        return Object.fromEntries(
          node.children.map((child) => [child.name, this.hold(this.evaluate(child.value, value), room)]),
        );
      }
      case "Comparator":
      case "Arithmetic":
      case "AndExpression":
      case "OrExpression": {
        const room = { bytes: MAX_HELD_BYTES };
        const side = (child: Node): Node => literal(this.hold(this.evaluate(child, value), room));
        return this.evaluate({ ...node, left: side(node.left), right: side(node.right) }, null);
      }
    }
    return this.evaluate(node, this.hold(value));
  }

  #project(node: Node & { left: Node; right: Node; condition?: Node }, value: Value): Value {
    const base = this.evaluate(node.left, value);
    const slices = node.left.type === "IndexExpression" && node.left.right.type === "Slice";
    if (slices && typeof base === "string") return this.evaluate(node.right, base);
    if (this.#kind(base) !== (node.type === "ValueProjection" ? "object" : "array")) return null;
    const { condition } = node;
    return new Rows(() =>
      this.#each(base)
        .filter((item) => !condition || isTrue(this.hold(this.evaluate(condition, item))))
        .map((item) => this.evaluate(node.right, item))
        .filter((item) => item !== null),
    );
  }

  *write(value: Value): Generator<string> {
    const kind = this.#kind(value);
    if (kind === "array") {
      let separator = "[";
      for (const item of this.#each(value)) {
        yield separator;
        yield* this.write(item);
        separator = ",";
      }
      yield separator === "[" ? "[]" : "]";
    } else if (!(value instanceof Unparsed)) yield JSON.stringify(value);
    else if (kind === "string") yield this.#text.slice(value.span.start, value.span.end);
    else {
      let separator = "{";
      for (const member of members(this.#text, value.span)) {
        yield `${separator}${JSON.stringify(member.key)}:`;
        yield* this.write(this.at(member));
        separator = ",";
      }
      yield separator === "{" ? "{}" : "}";
    }
  }
}

function compileQuery(query: string, isKey: (quoted: string) => boolean): Node {
  try {
    return compile(respelled(query, isKey));
  } catch (error) {
    throw new ToolError(
      `The query is not valid JMESPath (${messageOf(error)}). Strings take single quotes, numbers backticks ` +
        `and unusual keys double quotes, as in rows[?status=='late' && qty > \`2\`]."unit-price".`,
    );
  }
}

/** A list of objects whose values are all strings. */
function rowsOf({ columns, rows, cells }: Table): Rows {
  return new Rows(() =>
    rows()
      .map(cells)
      .map((row) => Object.fromEntries(columns.map((name, index) => [name, row[index] ?? null]))),
  );
}

/** The answer as compact JSON, in pieces. Only as much is computed as is read. */
export function* answer(text: string, query: string): Generator<string> {
  const table = tableOf(text);
  const node = compileQuery(query, (quoted) =>
    table ? table.columns.includes(quoted.slice(1, -1)) : text.includes(`${quoted}:`),
  );
  // `$` and `let` reach outside the current row, so the document cannot be walked.
  const needsWhole = /"type":"(?:Root|LetExpression)"/.test(JSON.stringify(node));
  const evaluation = new Evaluation(text);
  try {
    const root = table ? rowsOf(table) : evaluation.at(rootOf(text));
    yield* evaluation.write(evaluation.evaluate(node, needsWhole ? evaluation.hold(root) : root));
  } catch (error) {
    if (error instanceof ToolError) throw error;
    if (error instanceof SyntaxError) {
      throw new ToolError(
        "This result is neither JSON nor CSV, so it cannot be queried. Use search or a cursor.",
      );
    }
    throw new ToolError(`The query failed (${messageOf(error)}). Change it, or use search.`);
  }
}
