// Every way into a case that carries someone's words. Files are redacted as they are read, in files/prepare.ts.
import { redact, redactData } from "../../define/redact.ts";
import type { Runtime } from "../../define/runtime.ts";
import type { CaseApi, NewMessage } from "../api.ts";

type Api = Omit<CaseApi, "fetch">;

/** The case behind this never sees a card number, so nothing that it stores, derives or sends can hold one. */
export function withRedaction(api: Api, { agent }: Runtime): Api {
  const clean = async (text: string | undefined): Promise<string | undefined> =>
    text && redact(agent(), text);
  const cleanMessage = async (message: NewMessage): Promise<NewMessage> => ({
    ...message,
    name: await clean(message.name),
    text: await redact(agent(), message.text),
  });
  return {
    ...api,
    open: async ({ subject, metadata, message, ...rest }) =>
      api.open({
        ...rest,
        subject: await clean(subject),
        metadata: await redactData(agent(), metadata),
        message: message && (await cleanMessage(message)),
      }),
    post: async (message) => api.post(await cleanMessage(message)),
    update: async ({ text, data, once }) =>
      api.update({ text: await clean(text), data: await redactData(agent(), data), once }),
    handOff: async (by, detail, ...rest) => api.handOff(by, await clean(detail), ...rest),
    decide: async (id, ruling, once) =>
      api.decide(id, { ...ruling, reason: await clean(ruling.reason), text: await clean(ruling.text) }, once),
    undelivered: async (replyId, why) => api.undelivered(replyId, await redact(agent(), why)),
    rate: async ({ score, comment }, once) => api.rate({ score, comment: await clean(comment) }, once),
  };
}
