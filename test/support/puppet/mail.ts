import type { Caseboard, EmailOptions, Env } from "../../../src/index.ts";

/** An error loses its `code` on the way from the test's process, so the test gives it as the error's name. */
export function withErrorCodes(options: EmailOptions): EmailOptions {
  const send = (mail: EmailMessageBuilder) =>
    options.binding.send(mail).catch((error) => Promise.reject(Object.assign(error, { code: error.name })));
  return { ...options, binding: { send } as SendEmail };
}

/** Calls the mail handler as Email Routing does. Unlike the local runtime, it takes a mail with no Message-ID. */
export async function deliverMail(
  worker: Caseboard["worker"],
  env: Env,
  base64: string,
  from: string,
  to: string,
) {
  const outcome: { rejected?: string } = {};
  const message = {
    from,
    to,
    raw: new Response(Uint8Array.fromBase64(base64)).body,
    setReject: (reason: string) => Object.assign(outcome, { rejected: reason }),
  };
  await worker.email(message as never, env, { waitUntil() {} } as never);
  return outcome;
}
