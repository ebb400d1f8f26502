import { z } from "zod";
import { answerOf } from "./helpdesk.ts";

/** Gives an OAuth access token. `renew` is set when Zendesk has just refused the last one. */
export type TokenProvider = (request: { renew: boolean; signal: AbortSignal }) => string | Promise<string>;

/** A confidential OAuth client, from Admin Center. */
export interface ClientCredentials {
  clientId: string;
  clientSecret: string;
  /** For a client that is limited to certain scopes. By default, `read write`. */
  scope?: string;
}

export type ZendeskCall = (path: string, signal: AbortSignal, update?: object) => Promise<Response>;

const grant = z.object({ access_token: z.string().min(1) });

// Channels are built anew for each request, so tokens are kept here, one for each client.
const tokens = new Map<string, string>();

export function clientCredentials(
  url: string,
  { clientId, clientSecret, scope = "read write" }: ClientCredentials,
): TokenProvider {
  const client = `${url} ${clientId} ${scope}`;
  return async ({ renew, signal }) => {
    const known = tokens.get(client);
    if (known && !renew) return known;
    const response = await fetch(`${url}/oauth/tokens`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({
        grant_type: "client_credentials",
        client_id: clientId,
        client_secret: clientSecret,
        scope,
      }),
      redirect: "manual",
      signal,
    });
    if ([400, 401].includes(response.status))
      throw new Error("Zendesk refused the OAuth client. Check its clientId, clientSecret and scope.");
    const { access_token } = await answerOf(grant, response);
    tokens.set(client, access_token);
    return access_token;
  };
}

export function zendeskApi(url: string, token: TokenProvider): ZendeskCall {
  return async (path, signal, update) => {
    const attempt = async (renew: boolean): Promise<Response> =>
      fetch(`${url}/api/v2/${path}`, {
        method: update ? "PUT" : "GET",
        headers: {
          authorization: `Bearer ${await token({ renew, signal })}`,
          "content-type": "application/json",
        },
        body: update && JSON.stringify(update),
        redirect: "manual",
        signal,
      });
    const response = await attempt(false);
    if (response.status !== 401) return response;
    await response.body?.cancel();
    return attempt(true);
  };
}
