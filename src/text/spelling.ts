import type { Fields } from "../core/json.ts";

/** Fields that stand in for one of `names`. Dropping `customer_id` would put a case out of reach of their rules. */
export function respelt(names: string[], input: Fields): { field: string; detail: string }[] {
  const bare = (name: string): string => name.toLowerCase().replace(/[_-]/g, "");
  const isGiven = (name: string): boolean => input[name] !== undefined && input[name] !== null;
  const spelling = new Map(names.map((name) => [bare(name), name]));
  return Object.keys(input).flatMap((field) => {
    const meant = spelling.get(bare(field));
    // A null is lost too, if nothing has the right name: in a PATCH it removes.
    const isLost = meant && (!(meant in input) || (isGiven(field) && !isGiven(meant)));
    return isLost ? [{ field, detail: `Write it as ${meant}` }] : [];
  });
}
