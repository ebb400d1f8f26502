import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { errorWords } from "./errors.ts";
import { useWork } from "./hooks/action.ts";
import { connect, credentialIn, keep } from "./session.ts";
import { Form } from "./ui/controls.tsx";
import { Title } from "./ui/parts.tsx";

export function SignIn({ why, hasOwnLogin }: { why: string | undefined; hasOwnLogin?: boolean }): VNode {
  const [secret, setSecret] = useState("");
  // Asked for only when the secret turns out to be the service key.
  const [name, setName] = useState<string>();
  const action = useWork<void>(signIn);

  async function signIn(): Promise<void> {
    const credential = credentialIn(secret);
    if (/[^ -~]/.test(credential.token))
      throw new Error("That is not a token. Check that it was copied whole.");
    const { ask } = connect(credential, () => {});
    const { role } = await ask((client) => client.session());
    if (role === "customer")
      throw new Error("That is a customer's token. The console needs one of the team's.");
    if (role === "service") {
      if (!name?.trim()) return setName("");
      // The key is never kept: it does not expire, and a message sent with it counts as the customer's.
      const body = { role: "supervisor", name };
      credential.token = (
        await ask((client) => client.request<{ token: string }>("POST", "/v1/tokens", { body }))
      ).token;
    }
    keep(credential);
  }

  return (
    <main class="sign-in">
      <Form class="card stack" onSubmit={() => action.run()}>
        <img src="/console/icon.svg" alt="" width="36" height="36" />
        <Title>Sign in</Title>
        {why && (
          <p class="notice warn" role="status">
            {why}
          </p>
        )}
        {hasOwnLogin && (
          <button type="button" class="primary" onClick={() => location.reload()}>
            Use your company's login
          </button>
        )}
        <label>
          Your token or service key
          <input
            type="password"
            required
            autocomplete="off"
            value={secret}
            onInput={(event) => setSecret(event.currentTarget.value)}
          />
        </label>
        {name !== undefined && (
          <label>
            Your name, for the log
            <input
              required
              autocomplete="name"
              value={name}
              onInput={(event) => setName(event.currentTarget.value)}
            />
          </label>
        )}
        {action.error && (
          <p class="notice bad" role="alert">
            {errorWords(action.error)}
          </p>
        )}
        <button type="submit" class="primary" aria-disabled={action.busy}>
          Sign in
        </button>
        <p class="hint">
          A supervisor can make you a link on the Team screen, and <code>npm start</code> prints one. The
          service key is swapped for a token, and is not kept.
        </p>
      </Form>
    </main>
  );
}
