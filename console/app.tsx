import type { Session } from "caseboard/client";
import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import {
  type Credential,
  connect,
  type Desk,
  DeskContext,
  isKept,
  keep,
  useCredential,
  vouchedToken,
} from "./session.ts";
import { Shell } from "./shell.tsx";
import { SignIn } from "./sign-in.tsx";
import { Await, Loading } from "./ui/loading.tsx";

const EXPIRED = "Your token has expired or was revoked. Sign in again to carry on where you were.";
const NOT_STAFF = "That link does not hold the token of a member of the team.";

export function App(): VNode {
  const stored = useCredential();
  // A token from the project's own login stays in memory, so it never outlives that login in this browser.
  const [vouched, setVouched] = useState<{ credential?: Credential; isOffered?: true }>();
  const [why, setWhy] = useState<string>();

  function askLogin(): void {
    vouchedToken().then(
      (credential) => setVouched({ credential, isOffered: credential && true }),
      (error: Error) => {
        setWhy(error.message);
        setVouched({});
      },
    );
  }
  useEffect(() => (stored ? setVouched({}) : askLogin()), []);

  function signOut(reason?: string): void {
    setWhy(reason);
    setVouched({ isOffered: vouched?.isOffered });
    keep(undefined);
  }

  const credential = stored ?? vouched?.credential;
  if (credential) return <SignedIn key={credential.token} credential={credential} signOut={signOut} />;
  if (vouched) return <SignIn why={why} hasOwnLogin={vouched.isOffered} />;
  return (
    <main>
      <Loading />
    </main>
  );
}

function SignedIn({ credential, signOut }: { credential: Credential; signOut(why?: string): void }): VNode {
  // A late refusal of the last token must not sign out the next.
  const connection = useMemo(
    () => connect(credential, () => (credential.vouchedName || isKept(credential)) && signOut(EXPIRED)),
    [credential],
  );
  const [session, setSession] = useState<{ data?: Session; error?: Error }>({});
  function reload(): void {
    connection
      .ask((client) => client.session())
      .then(
        (data) => (data.name ? setSession({ data }) : signOut(NOT_STAFF)),
        (error: Error) => setSession({ error }),
      );
  }
  useEffect(reload, [connection]);

  const desk = useMemo((): Desk | undefined => {
    const { name, role, scripted = false } = session.data ?? {};
    return name
      ? { ...connection, name, isSupervisor: role === "supervisor", scripted, memory: new Map() }
      : undefined;
  }, [session.data]);

  return desk ? (
    <DeskContext.Provider value={desk}>
      <Shell onSignOut={() => signOut()} />
    </DeskContext.Provider>
  ) : (
    <main>
      <Await loaded={{ ...session, reload }}>{() => null}</Await>
      {session.error && (
        <button type="button" class="quiet more" onClick={() => signOut()}>
          Sign out
        </button>
      )}
    </main>
  );
}
