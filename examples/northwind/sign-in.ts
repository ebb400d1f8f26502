// Stands in for a shop's customer login. A signed cookie says which case this browser may open.
import { parseSigned, serializeSigned } from "hono/utils/cookie";

const COOKIE = "northwind_case";
const WEEK_SECONDS = 7 * 24 * 60 * 60;

export function signInCookie(caseId: string, secret: string): Promise<string> {
  const options = { path: "/northwind", httpOnly: true, sameSite: "Strict", maxAge: WEEK_SECONDS } as const;
  return serializeSigned(COOKIE, caseId, secret, options);
}

export async function signedInCase(request: Request, secret: string): Promise<string | undefined> {
  return (await parseSigned(request.headers.get("cookie") ?? "", secret, COOKIE))[COOKIE] || undefined;
}
