// Holds a query against the shape of the document before it runs. Strict JMESPath gives null for a path that
// leads nowhere, which a sum turns into 0, so such a path is an error here that says what is there instead.
// The same pass tells each comparison and sum which column its cells come from.

import { ToolError } from "../../core/errors.ts";
import type { Json } from "../../core/json.ts";
import { clip } from "../../core/text.ts";
import { obstacleTo } from "../table/addition.ts";
import { areMixed } from "../table/amounts.ts";
import { Column, survey } from "../table/columns.ts";
import type { Structured } from "../table/document.ts";
import { isMoney } from "../table/names.ts";
import { literal, type Node } from "./dialect.ts";
import { calling, hold, newMeter } from "./evaluate.ts";
import { FUNCTIONS, OPERATORS, type Operation } from "./functions.ts";
import { bare, contentsOf, findBelow, innermost, isUnknown, listOf, type Shape, subject } from "./shapes.ts";
import { nameOf, unitsIn, type Values } from "./values.ts";

type Bound = [Node, Shape];

const SUMS = ["sum", "avg", "max", "min", "max_by", "min_by", "sort", "sort_by"];

/** The column whose currency a worked-out amount is in, so that a sum of such amounts is checked as its cells would be. */
function sourceOf(...operands: Shape[]): Shape {
  const columns = operands.filter((column) => column?.seen.amounts) as Column[];
  // An exchange rate brings all rows into one currency.
  if (columns.some(({ name }) => /exchange|fx|kurs|^rate$/i.test(name))) return undefined;
  return (
    columns.find(({ units }) => areMixed(units)) ?? columns.find(({ name }) => isMoney(name)) ?? columns[0]
  );
}

export class Binder {
  readonly #document: Structured;
  readonly #values: Values;
  readonly #query: string;
  readonly #metered = newMeter();
  readonly #variables = new Map<string, Shape>();
  readonly named = new Set<Column>();
  /** The columns in a sum, an average or a ranking, and those in a sum alone. */
  readonly summed = new Set<Column>();
  readonly added = new Set<Column>();
  /** The columns that are tested for equality. */
  readonly tested = new Set<Column>();
  /** Whether `$` or `let` reach outside the current row, so that the rows cannot be read one at a time. */
  needsWhole = false;

  constructor(document: Structured, values: Values, query: string) {
    this.#document = document;
    this.#values = values;
    this.#query = query;
  }

  bind(node: Node, at: Shape): Bound {
    switch (node.type) {
      case "Current":
      case "Identity":
      case "Slice":
        return [node, at];
      case "Root":
        this.needsWhole = true;
        return [node, this.#document.columns];
      case "Field":
        return this.#field(node.name, at);
      case "Index":
        return [node, this.#itemOf(at, " For the first match of a filter, write [?…] | [0].")];
      case "Subexpression":
      case "IndexExpression":
      case "Pipe": {
        const [left, from] = this.bind(node.left, at);
        const [right, shape] = this.bind(node.right, from);
        return [{ ...node, left, right }, shape];
      }
      case "Flatten": {
        const [child, list] = this.bind(node.child, at);
        const item = this.#itemOf(list);
        return [this.#metered({ ...node, child }), listOf(item?.seen.lists ? item.item : item)];
      }
      case "Projection":
      case "ValueProjection":
      case "FilterProjection": {
        const [left, base] = this.bind(node.left, at);
        const isText = node.type === "Projection" && base?.scalars && node.left.type === "IndexExpression";
        const item =
          node.type === "ValueProjection" ? this.#valuesOf(base) : isText ? undefined : this.#itemOf(base);
        const [right, shape] = this.bind(node.right, item);
        const filter = node.type === "FilterProjection" && {
          condition: this.#metered(this.#truth(node.condition, item)),
        };
        return [
          this.#metered({ ...node, left, right, ...filter } as Node),
          isText ? undefined : listOf(shape),
        ];
      }
      case "MultiSelectList": {
        const children = node.children.map((child) => this.bind(child, at)[0]);
        return [this.#metered({ ...node, children }), listOf(undefined)];
      }
      case "MultiSelectHash": {
        const record = new Column("");
        record.seen.records = 1;
        const children = node.children.map((child) => {
          const [value, shape] = this.bind(child.value, at);
          record.fields.set(child.name, shape ?? new Column(child.name));
          return { ...child, value };
        });
        return [this.#metered({ ...node, children }), record];
      }
      case "Comparator":
      case "Arithmetic": {
        const [left, right] = [this.bind(node.left, at), this.#operand(node.right, at)];
        if (node.type === "Comparator" && node.name === "EQ" && left[1]) this.tested.add(left[1]);
        const operation = OPERATORS[node.type === "Comparator" ? node.name : node.operator] as Operation;
        const shape = node.type === "Arithmetic" ? sourceOf(left[1], right[1]) : undefined;
        return [this.#operate(operation, [left, right]), shape];
      }
      case "Unary":
        return this.bind(
          { type: "Arithmetic", operator: node.operator, left: literal(0), right: node.operand },
          at,
        );
      case "NotExpression":
        return [calling((value) => !value, [this.#truth(node.child, at)]), undefined];
      case "AndExpression":
      case "OrExpression": {
        // Either side may be the answer, so a side that is false by its meaning is only made null.
        const [[left, shape], [right, other]] = [this.bind(node.left, at), this.bind(node.right, at)];
        const meant = calling(
          (value = null) => (this.#values.isTrue({ value, column: shape }) || value === false ? value : null),
          [left],
        );
        return [
          { ...node, left: meant, right },
          node.type === "AndExpression" ? other : shape?.scalars ? shape : undefined,
        ];
      }
      case "Ternary": {
        const [[trueExpr], [falseExpr]] = [this.bind(node.trueExpr, at), this.bind(node.falseExpr, at)];
        return [{ ...node, condition: this.#truth(node.condition, at), trueExpr, falseExpr }, undefined];
      }
      case "LetExpression": {
        this.needsWhole = true;
        const bindings = node.bindings.map((binding) => {
          const [reference, shape] = this.bind(binding.reference, at);
          this.#variables.set(binding.variable, shape);
          return { ...binding, reference };
        });
        const [expression, shape] = this.bind(node.expression, at);
        return [{ ...node, bindings, expression }, shape];
      }
      case "Variable":
        return [node, this.#variables.get(node.name)];
      case "Function":
        return this.#function(node, at);
      default:
        return [node, undefined];
    }
  }

  #field(name: string, at: Shape): Bound {
    if (!at || isUnknown(at)) return [{ type: "Field", name }, undefined];
    const alike = [...at.fields.keys()].filter((key) => bare(key) === bare(name) && bare(name) !== "");
    const key = at.fields.has(name) ? name : alike.length === 1 ? alike[0] : undefined;
    const column = key === undefined ? undefined : at.fields.get(key);
    if (key !== undefined && column) {
      this.named.add(column);
      if (alike.length > 1)
        this.#values.note(
          "alike",
          `The fields ${alike.join(" and ")} are spelt alike. Only ${key} was read.`,
        );
      return [{ type: "Field", name: key }, column];
    }
    if (name === "outside" && at === this.#document.columns) {
      const outside = hold(this.#document.outside);
      return [literal(outside), survey(outside, name)];
    }
    if (at.isOpen || at.seen.maps > 0)
      return [{ type: "Field", name }, at.seen.maps > 0 ? at.item : undefined];
    // A preview says "rows" of every list, so a model takes that for its name.
    if (name === "rows" && at.seen.lists > 0) return [{ type: "Current" }, at];
    const elsewhere = findBelow(at, name) ?? findBelow(this.#document.columns, name);
    const advice =
      (elsewhere ? ` That field is at ${elsewhere.path}.` : "") +
      (at.seen.lists > 0 ? " Reach into a list with [] or [?…]." : "");
    throw new ToolError(
      `There is no field ${JSON.stringify(clip(name, 60))}. ${subject(at)} is ${contentsOf(at)}.${advice}`,
    );
  }

  #itemOf(list: Shape, advice = ""): Shape {
    if (!list || isUnknown(list) || list.seen.lists > 0) return list?.item;
    throw new ToolError(`${subject(list)} is not a list, but ${contentsOf(list)}.${advice}`);
  }

  #valuesOf(object: Shape): Shape {
    if (!object || isUnknown(object) || object.seen.maps + object.seen.records > 0) return object?.item;
    throw new ToolError(`${subject(object)} is not an object, but ${contentsOf(object)}.`);
  }

  /** In `state == "late"` the double quotes mean text, unless there is such a field. */
  #operand(node: Node, at: Shape): Bound {
    if (node.type !== "Field" || !this.#query.includes(JSON.stringify(node.name))) return this.bind(node, at);
    if (!at?.fields.has(node.name)) return [literal(node.name), undefined];
    this.#values.note("quotes", `"${node.name}" was read as a field. Text takes single quotes.`);
    return this.bind(node, at);
  }

  /** A CSV file has no booleans, and its "false" would be true. */
  #truth(node: Node, at: Shape): Node {
    const [bound, column] = this.bind(node, at);
    return calling((value = null) => this.#values.isTrue({ value, column }), [bound]);
  }

  #operate(operation: Operation, operands: Bound[]): Node {
    const [left, right] = operands.map(([, shape]) => shape);
    const work = (first: Json = null, second: Json = null): Json =>
      operation(this.#values, { value: first, column: left }, { value: second, column: right });
    return calling(
      work,
      operands.map(([node]) => node),
    );
  }

  #function(node: Node & { type: "Function" }, at: Shape): Bound {
    const { name } = node;
    const isTextTest = /^contains$|_with$/.test(name);
    const plain = node.children.map((child, index) =>
      child.type === "ExpressionReference"
        ? undefined
        : isTextTest && index === 1
          ? this.#operand(child, at)
          : this.bind(child, at),
    );
    const list = plain.find(Boolean)?.[1];
    const all = node.children.map((child, index): Bound => {
      if (child.type !== "ExpressionReference") return plain[index] as Bound;
      const [key, shape] = this.bind(child.child, this.#itemOf(list));
      return [{ ...child, child: key }, shape];
    });
    if (
      name === "length" &&
      list?.path === "" &&
      list.item?.seen.lists &&
      node.children[0]?.type.endsWith("Projection")
    )
      this.#values.note(
        "nested",
        "That counts one inner list for each row. To count their items, end the path with [].",
      );
    const counted = name === "length" && list?.path === "" ? list.item : undefined;
    if (counted?.scalars && counted.seen.blanks > 0)
      this.#values.note(
        "blanks",
        `That may count empty cells of ${nameOf(counted)}. Filter them out with != null.`,
      );

    const shapes: Record<string, () => Shape> = {
      max_by: () => list?.item,
      min_by: () => list?.item,
      sort: () => list,
      sort_by: () => list,
      reverse: () => list,
      to_number: () => sourceOf(list),
      abs: () => sourceOf(list),
      floor: () => sourceOf(list),
      ceil: () => sourceOf(list),
      map: () => listOf(all[0]?.[1]),
      values: () => listOf(this.#valuesOf(list)),
      group_by: () => listOf(list, "maps"),
    };
    const shape = Object.hasOwn(shapes, name) ? shapes[name]?.() : undefined;
    const operation = Object.hasOwn(FUNCTIONS, name) ? FUNCTIONS[name] : undefined;
    if (!operation) return [this.#metered({ ...node, children: all.map(([child]) => child) }), shape];

    const isKeyed = name.endsWith("_by");
    if (all.length !== (isKeyed || isTextTest ? 2 : 1) || (isKeyed && plain[1]))
      throw new ToolError(
        `Write ${name}(${isKeyed ? "list, &field" : isTextTest ? "field, 'text'" : "…) with one argument, as in sum([].amount"}).`,
      );
    const operands = all.map(([child, own]): Bound => [child, innermost(own)]);
    const summed = SUMS.includes(name) && operands.at(-1)?.[1];
    if (summed) this.summed.add(summed);
    if (summed && name === "sum") this.added.add(summed);
    // With a filter, the rows that are left may share a currency, so that case only gets a remark.
    const addsAll = summed && /^(?:sum|avg)$/.test(name) && !/\[\s*[?\d:-]|group_by/.test(this.#query);
    if (addsAll && areMixed(summed.units))
      throw new ToolError(
        `Amounts in ${unitsIn(summed.units)} cannot be added, and ${nameOf(summed)} mixes them. Filter with contains() first.`,
      );
    const currency = addsAll && isMoney(summed.name) && summed.mixedCurrency;
    // A quantity times a price is money, whatever the quantity is measured in.
    const unit = currency || (addsAll && !/[\w)"\s][*/×÷]/.test(this.#query) && summed.mixedMeasure);
    if (unit)
      throw new ToolError(
        `${nameOf(summed)} is in several ${currency ? "currencies" : "units"}, so it has no one ${name}. Filter by ${nameOf(unit)}${unit.values ? `, which holds ${[...unit.values].join(", ")}` : ""}.`,
      );
    return [this.#operate(operation, operands), shape];
  }

  /** What to tell the reader of an answer, given that it was or was not empty. */
  remarks(isEmpty: boolean): string[] {
    const mixed = [...this.summed].flatMap((column) => {
      const currency = column.mixedCurrency;
      if (
        !currency ||
        this.named.has(currency) ||
        /qty|quantity|count|date/i.test(column.name) ||
        column.seen.amounts === 0
      )
        return [];
      return `${nameOf(currency)} is not the same in all rows. If ${nameOf(column)} is money, this mixes currencies and is no real amount: filter by ${nameOf(currency)}.`;
    });
    const measured = [...this.summed].flatMap((column) => {
      const unit = column.mixedMeasure;
      return unit && !this.named.has(unit)
        ? `${nameOf(unit)} is not the same in all rows, so this may mix units of ${nameOf(column)}: filter by ${nameOf(unit)}.`
        : [];
    });
    const held = [...this.tested].flatMap((column) =>
      isEmpty && column.values?.size
        ? `${nameOf(column)} holds only ${[...column.values].map((value) => JSON.stringify(value)).join(", ")}.`
        : [],
    );
    const obstacles = [...this.added].flatMap((column) => {
      const { why, by } = obstacleTo(column) ?? {};
      return why && !(by && this.named.has(by)) ? `${nameOf(column)} ${why}.` : [];
    });
    // A report often writes a date or a name only on the first of its rows.
    const [first] = /csv|html/.test(this.#document.format)
      ? (this.#document.columns.item?.fields.values() ?? [])
      : [];
    const ditto =
      first?.seen.blanks && this.named.has(first) && first.sample[0] !== ""
        ? [
            `${nameOf(first)} is empty in ${first.seen.blanks} of the rows, where it may mean the same as above.`,
          ]
        : [];
    return [...new Set([...mixed, ...measured, ...obstacles, ...ditto, ...held])];
  }
}
