// Stands in for a shop's customer login. A signed cookie says who is using this browser.
import { parseSigned, serializeSigned } from "hono/utils/cookie";

const COOKIE = "northwind_visitor";
const WEEK_SECONDS = 7 * 24 * 60 * 60;

/** Someone who has not signed in has no chat of their own, so the cookie names their case. */
type Visitor = { customerId: string } | { caseId: string };

export function signInCookie(visitor: Visitor, secret: string): Promise<string> {
  const options = { path: "/northwind", httpOnly: true, sameSite: "Strict", maxAge: WEEK_SECONDS } as const;
  return serializeSigned(COOKIE, JSON.stringify(visitor), secret, options);
}

export async function signedIn(request: Request, secret: string): Promise<Visitor | undefined> {
  const signed = (await parseSigned(request.headers.get("cookie") ?? "", secret, COOKIE))[COOKIE];
  return signed ? JSON.parse(signed) : undefined;
}
