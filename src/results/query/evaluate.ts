// Runs the library's syntax tree over cells. Lists are produced one item at a time, so a filter or a sum over a large
// table holds one row. Where strict JMESPath gives null for a path that leads nowhere, which a sum would turn into 0,
// this does what was plainly meant, or else says what is there.
import { TreeInterpreter } from "@jmespath-community/jmespath";
import { ToolError } from "../../core/errors.ts";
import { isFields } from "../../core/json.ts";
import { clip } from "../../core/text.ts";
import { plainly } from "../../text/words.ts";
import type { Column } from "../table/columns.ts";
import { isList, isScalar, Large, sizeOf } from "../table/tree.ts";
import {
  type Cell,
  childOf,
  explained,
  isRecord,
  listOf,
  Made,
  type Member,
  membersOf,
  NOTHING,
  namesIn,
  Room,
} from "./cell.ts";
import type { Node } from "./dialect.ts";
import { FUNCTIONS, plainCall, READINGS } from "./functions.ts";
import { arithmetic, compare } from "./operators.ts";
import type { Scope } from "./run.ts";

type Projection = Node & { type: "Projection" | "ValueProjection" | "FilterProjection" };

/** A field's name without what a model may spell differently: case, accents, spaces and underscores. */
const bare = (name: string): string => plainly(name).replace(/[^\p{L}\p{N}]/gu, "");

/** The nearest column of this name at any depth below `column`. */
function findBelow(column: Column | undefined, name: string): Column | undefined {
  const queue = column ? [column] : [];
  for (const { fields, item } of queue) {
    for (const [key, field] of fields) if (bare(key) === bare(name)) return field;
    queue.push(...fields.values(), ...(item ? [item] : []));
  }
  return undefined;
}

function noField(name: string, at: Cell): never {
  const elsewhere = findBelow(at.column, name) ?? findBelow(at.column?.root, name);
  const advice = elsewhere ? ` That field is at ${elsewhere.path}.` : "";
  throw new ToolError(`There is no field ${JSON.stringify(clip(name, 60))}. ${explained(at)}${advice}`);
}

function ownField(key: string, at: Cell): Cell | undefined {
  const { value } = at;
  if (value instanceof Large) return membersOf(at).find(([own]) => own === key)?.[1];
  return isFields(value) && Object.hasOwn(value, key) ? childOf(at, key, value[key] ?? null) : undefined;
}

function field(name: string, from: Cell, scope: Scope): Cell {
  const { run } = scope;
  const at = run.opened(from);
  const { value, column } = at;
  const own = isRecord(at) ? ownField(name, at) : undefined;
  if (own) return own;
  const outside = name === "outside" && run.outsideOf(at);
  if (outside) return outside;
  if (isScalar(value))
    return value === null || value === "" || column?.seen.records ? NOTHING : noField(name, at);
  if (isList(value)) {
    const names = [...(column?.item?.fields.keys() ?? [])];
    if (column?.item?.seen.records && !names.some((key) => bare(key) === bare(name)))
      // A preview says "rows" of every list, so a model takes that for its name.
      return name === "rows" ? at : noField(name, at);
    return listOf(() =>
      run
        .flattened(listOf(() => run.itemsOf(at).map((item) => field(name, item, scope))))
        .filter((cell) => cell.value !== null),
    );
  }
  const alike = column?.fields.has(name)
    ? [name]
    : namesIn(at).filter((key) => bare(key) && bare(key) === bare(name));
  const [key] = alike;
  if (key !== undefined && alike.length === 1) return ownField(key, at) ?? childOf(at, key, null);
  const mayLackIt = column
    ? column.isOpen || column.seen.maps > 0
    : !(value instanceof Made) || value.isGroups;
  return mayLackIt ? NOTHING : noField(name, at);
}

/** In `state == "late"` the double quotes mean text, unless there is such a field. */
function operand(node: Node, at: Cell, scope: Scope): Cell {
  const isQuoted = node.type === "Field" && scope.run.query.includes(JSON.stringify(node.name));
  return isQuoted && !namesIn(at).includes(node.name) ? { value: node.name } : evaluate(node, at, scope);
}

function leadsWithIndex(node: Node): boolean {
  if (node.type === "IndexExpression" && node.left.type === "Identity") return true;
  return "left" in node && leadsWithIndex(node.left);
}

function project(node: Projection, at: Cell, scope: Scope): Cell {
  const { run } = scope;
  const left = evaluate(node.left, at, scope);
  const isSlice = node.left.type === "IndexExpression" && node.left.right.type === "Slice";
  if (isSlice && typeof left.value === "string") return evaluate(node.right, left, scope);
  const base = run.opened(left);
  if (base.value === null) return NOTHING;
  const each = (item: Cell, label = scope.label): Cell => {
    const result = evaluate(node.right, item, label === scope.label ? scope : { ...scope, label });
    return result.parent ? result : { ...result, parent: item };
  };
  if (node.type === "ValueProjection" && base.value instanceof Made && base.value.isGroups)
    return {
      value: new Made("groups", () => membersOf(base).map(([key, group]) => [key, each(group, String(key))])),
    };

  let items = (): IteratorObject<Cell> =>
    node.type === "ValueProjection" ? run.membersOf(base) : run.itemsOf(base);
  if (node.type === "FilterProjection") {
    const inFilter = { ...scope, isInFilter: true };
    // In orders[?paid].items[?late], the second filter is handed one list for each order, and means their items.
    const isOfRows = ({ value, column }: Cell): boolean =>
      node.left.type.endsWith("Projection") && isList(value) && !column?.parent?.item;
    items = () =>
      run
        .itemsOf(base)
        .flatMap((item) => (isOfRows(item) ? run.itemsOf(item) : [item]))
        .filter((item) => run.values.isTrue(evaluate(node.condition, item, inFilter)));
  }
  // In [?late][0], the index means the first match, since a row has no first item.
  if (leadsWithIndex(node.right) && !isList(items().find(() => true)?.value ?? null))
    return evaluate(node.right, listOf(items), scope);
  const results = listOf(() =>
    items()
      .map((item) => each(item))
      .filter(({ value }) => value !== null),
  );
  return node.right.type === "FilterProjection" ? listOf(() => run.flattened(results)) : results;
}

function slice(node: Node & { type: "Slice" }, at: Cell, { run }: Scope): Cell {
  if (typeof at.value === "string")
    return { ...at, value: TreeInterpreter.search(node, at.value) as string, column: undefined };
  if (at.value === null) return NOTHING;
  const { start, stop, step } = TreeInterpreter.computeSliceParams(sizeOf(at.value), node);
  const [low, high] = step > 0 ? [start, stop] : [stop + 1, start + 1];
  const chosen = (): IteratorObject<Cell> =>
    run
      .itemsOf(at)
      .take(high)
      .filter((_, place) => place >= low && (place - start) % step === 0);
  return listOf(step > 0 ? chosen : () => new Room().keep(chosen()).reverse().values());
}

function call({ name, children }: Node & { type: "Function" }, at: Cell, scope: Scope): Cell {
  const { run } = scope;
  const [first, second] = name === "map" ? children.toReversed() : children;
  if (first && name === "one_unit") return evaluate(first, at, { ...scope, isOneUnit: true });
  if (first && Object.hasOwn(READINGS, name)) {
    run.values.assume(READINGS[name] as number);
    return evaluate(first, at, scope);
  }
  const [usage, work] = FUNCTIONS.get(name) ?? [];
  if (usage && work) {
    const isKeyed = second?.type === "ExpressionReference";
    if (!first || children.length !== usage.split(",").length || isKeyed !== usage.includes("&"))
      throw new ToolError(`Write ${name}(${usage}).`);
    const by = (item: Cell): Cell =>
      isKeyed ? evaluate(second.child, item, scope) : second ? operand(second, at, scope) : item;
    return work(evaluate(first, at, scope), by, scope, at);
  }
  return plainCall(
    name,
    children.map((child) => evaluate(child, at, scope)),
    run,
  );
}

export function evaluate(node: Node, at: Cell, scope: Scope): Cell {
  const { run } = scope;
  const of = (child: Node): Cell => evaluate(child, at, scope);
  run.step();
  switch (node.type) {
    case "Current":
    case "Identity":
      return at;
    case "Root":
      return run.heldRoot;
    case "Literal":
      return { value: node.value as Cell["value"] };
    case "Field": {
      const cell = field(node.name, at, scope);
      if (scope.isInFilter && cell.column) run.filtered.add(cell.column);
      return cell;
    }
    case "Index": {
      const list = run.opened(at);
      if (list.value === null) return NOTHING;
      const index = node.value < 0 ? run.itemsOf(list).reduce((count) => count + 1, node.value) : node.value;
      return run.itemsOf(list).find((_, place) => place === index) ?? NOTHING;
    }
    case "Slice":
      return slice(node, at, scope);
    case "Subexpression": {
      const left = of(node.left);
      return left.value === null ? NOTHING : evaluate(node.right, left, scope);
    }
    case "IndexExpression":
    case "Pipe":
      return evaluate(node.right, of(node.left), scope);
    case "Flatten": {
      const list = run.opened(of(node.child));
      return list.value === null ? NOTHING : listOf(() => run.flattened(list));
    }
    case "Projection":
    case "ValueProjection":
    case "FilterProjection":
      return project(node as Projection, at, scope);
    case "MultiSelectList": {
      const cells = node.children.map(of);
      return listOf(() => cells.values());
    }
    case "MultiSelectHash": {
      const members = node.children.map(({ name, value }): Member => {
        const label = scope.label ? `${scope.label}.${name}` : name;
        return [name, evaluate(value, at, { ...scope, label })];
      });
      return { value: new Made("object", () => members.values()) };
    }
    case "Comparator":
      return { value: compare(node.name, of(node.left), operand(node.right, at, scope), run) };
    case "Arithmetic":
      return arithmetic(node.operator, of(node.left), of(node.right), scope);
    case "Unary":
      return arithmetic(node.operator, { value: 0 }, of(node.operand), scope);
    case "NotExpression":
      return { value: !run.values.isTrue(of(node.child)) };
    case "AndExpression":
    case "OrExpression": {
      const left = of(node.left);
      return run.values.isTrue(left) === (node.type === "OrExpression") ? left : of(node.right);
    }
    case "Ternary":
      return of(run.values.isTrue(of(node.condition)) ? node.trueExpr : node.falseExpr);
    case "LetExpression": {
      const bound = node.bindings.map(
        ({ variable, reference }) => [variable, run.held(of(reference))] as const,
      );
      return evaluate(node.expression, at, { ...scope, variables: new Map([...scope.variables, ...bound]) });
    }
    case "Variable": {
      const cell = scope.variables.get(node.name);
      if (!cell) throw new ToolError(`There is no variable $${node.name}.`);
      return cell;
    }
    case "Function":
      return call(node, at, scope);
    default:
      throw new ToolError("Write &field only in sort_by, max_by, min_by, group_by or map.");
  }
}
